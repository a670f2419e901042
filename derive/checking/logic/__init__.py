"""Inference from proved steps to a theorem. This is trusted code, except `matcher`, whose matches are verified."""
