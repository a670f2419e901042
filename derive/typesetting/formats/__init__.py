"""Rendering of a document as LaTeX, slides or Markdown."""
