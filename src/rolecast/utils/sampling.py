"""Deterministic sampling."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def sample_evenly(items: Sequence[Item], max_count: int | None) -> list[Item]:
    """Return up to ``max_count`` evenly spaced ``items``, in order. With ``max_count=None``, return all of them."""
    count = len(items) if max_count is None else min(max_count, len(items))
    return [items[index * len(items) // count] for index in range(count)]
