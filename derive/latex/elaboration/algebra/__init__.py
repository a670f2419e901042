"""Products, scripts, delimiters and matrix literals."""
