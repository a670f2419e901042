"""The proof search. It is untrusted: the kernel verifies every certificate that it returns."""
