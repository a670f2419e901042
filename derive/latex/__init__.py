"""The LaTeX front end: tokenizer, parser and elaborator, from formulas and declarations to terms."""
