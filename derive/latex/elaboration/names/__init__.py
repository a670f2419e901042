"""Name resolution: declared names with their indices, and built-ins."""
