"""Delimited files that a spreadsheet opens safely."""

BYTE_ORDER_MARK = "\ufeff"
"""Spreadsheets detect UTF-8 by it."""
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "\n")


def escape_formula(cell: object) -> object:
    """Return ``cell``, with an apostrophe before a string that a spreadsheet would evaluate as a formula.

    Leading apostrophes are skipped in that test, so the escape can be undone.
    """
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" '").startswith(_FORMULA_PREFIXES) else cell


def unescape_formula(cell: str) -> str:
    """Return ``cell`` as it was before ``escape_formula``."""
    return cell[1:] if cell.startswith("'") and escape_formula(cell) != cell else cell
