"""Conversion of terms from and to SymPy expressions."""
