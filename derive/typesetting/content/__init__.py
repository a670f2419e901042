"""Conversion of module items to the paragraphs, displays and drawings of a document."""
