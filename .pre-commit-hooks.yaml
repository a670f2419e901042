- id: derive
  name: derive
  description: Check proofs/ and the documents that are named in [tool.derive].
  entry: derive check
  language: python
  files: (^|/)proofs/.*\.py$|\.(tex|sty|md|qmd|Rmd|ipynb)$|^pyproject\.toml$
  pass_filenames: false
