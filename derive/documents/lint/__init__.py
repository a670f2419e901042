"""Lint rules: evidence that a failing step is an error, with a suggested fix."""
