"""The steps of ``transfer`` and ``label``, a module per step. ``transfer.py`` has the step graph."""
