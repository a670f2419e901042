"""Fitting formulas and tables into lines of a given width."""
