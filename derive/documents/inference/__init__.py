"""Infer the kinds and shapes of undeclared symbols from prose and usage, and elaborate runs into chains of terms."""
