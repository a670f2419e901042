"""The Python API of proof modules, and their loader."""
