"""Corpus-level operations: parallel text, validation, filtering, splitting and data statements."""
