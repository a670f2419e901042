"""Construction of models that satisfy a context. This code is untrusted: `evaluation` verifies each result."""
