"""Exact real numbers and matrices, with their derivatives, integrals, series and limits.

This is deliberately a second polynomial arithmetic and integrator beside the kernel's. The evaluator shares no algebra
with the kernel, so that each tests the other (see docs/trust.md). Do not merge them.
"""
