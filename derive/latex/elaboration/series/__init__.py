"""Sums and products over ranges, and the ellipses that denote them."""
