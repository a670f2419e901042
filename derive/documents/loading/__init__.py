"""Load files as segments: formulas with their source locations, prose, directives and block markers."""
