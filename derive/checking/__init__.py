"""Theorems, chains, worked examples and errata. The only place that issues a verdict."""
