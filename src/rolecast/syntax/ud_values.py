"""Conversion of a parser's tags and features to values that Universal Dependencies allows."""

import re
from functools import lru_cache

from rolecast.model import UNIVERSAL_TAGS

_TAGS = {"CONJ": "CCONJ"} | {tag: tag for tag in UNIVERSAL_TAGS}
_FEATURE = re.compile(r"[A-Z][A-Za-z0-9]*(\[[a-z0-9]+\])?=[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*")


def to_universal_tags(tags: list[str]) -> list[str]:
    """Return ``tags`` with ``X`` for each missing or non-universal one, such as ``SPACE``, unless all are missing."""
    return [_TAGS.get(tag, "X") for tag in tags] if any(tags) else tags


@lru_cache(1 << 14)
def to_universal_features(features: str) -> str:
    """Return the well-formed ``features``, sorted without regard to case: ``Number`` before ``NumType``."""
    pairs = (feature.split("=") for feature in features.split("|") if _FEATURE.fullmatch(feature))
    return "|".join(
        f"{name}={','.join(sorted(values.split(','), key=str.lower))}"
        for name, values in sorted(pairs, key=lambda pair: pair[0].lower())
    )
