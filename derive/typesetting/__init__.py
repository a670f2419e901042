"""Lecture notes: a checked module is composed into a `NotesDocument`, then rendered as LaTeX or Markdown."""
