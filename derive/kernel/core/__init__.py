"""Polynomials over canonical atoms, binders, signs and the checking of certificates."""
