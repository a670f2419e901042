"""Derivatives, integrals and evaluation at a point."""
