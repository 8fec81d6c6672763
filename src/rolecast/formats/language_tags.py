"""Language tags and names, as translation memories and table headers spell them."""

import re
from functools import cache


def normalize_language_tag(tag: str) -> str:
    """Return ``tag`` in a form for comparison: ``pt_BR`` becomes ``pt-br``."""
    return tag.lower().replace("_", "-")


@cache
def get_language_code(name: str) -> str | None:
    """Return the shortest ISO 639 code for ``name``, such as ``fre``, ``fr-CA`` or ``French``, or None if unknown."""
    from iso639 import Lang, is_language

    primary_subtag = re.split("[-_]", name.lower())[0]
    identifier = next(filter(is_language, (primary_subtag, primary_subtag.title())), None)
    return None if identifier is None else Lang(identifier).pt1 or Lang(identifier).pt3


def is_same_language(first_code: str, second_code: str) -> bool:
    """Return whether two results of ``get_language_code`` are equal, or are a macrolanguage and one of its members."""
    from iso639 import Lang

    first, second = Lang(first_code), Lang(second_code)
    return first == second or first.macro() == second or second.macro() == first
