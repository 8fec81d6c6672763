"""The run directory: its files, its typed manifest and its models."""
