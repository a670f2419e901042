"""Syntax trees that preserve formulas as written, with their kinds, shapes and contexts."""
