"""Checks that the dependency heads in a file are a tree: no cycle, and not a placeholder."""

from collections.abc import Sequence
from operator import itemgetter

from msgspec import structs

from rolecast.model import ROOT, Sentence


def is_placeholder_tree(heads: tuple[int, ...], relations: Sequence[str]) -> bool:
    """Return whether ``heads`` have no ``relations``, and only count up or are all the root.

    A tool that ran no parser, such as Stanza without ``depparse``, fills the column in this way.
    """
    if relations:
        return False
    return heads in (tuple(range(ROOT, len(heads) - 1)), (*range(1, len(heads)), ROOT), (ROOT,) * len(heads))


def add_tree(sentence: Sentence, governors: list[int], relations: tuple[str, ...]) -> Sentence:
    """Return ``sentence`` with a tree from DKPro Core's ``governors``, where a root governs itself, and ``relations``.

    An incomplete tree is not added: collapsed dependencies leave some words with no governor, and so a negative index.
    """
    if not governors or min(governors) < 0 or max(governors) >= len(governors):
        return sentence
    heads = tuple([ROOT if governor == index else governor for index, governor in enumerate(governors)])
    if has_cycle(heads) or is_placeholder_tree(heads, relations):
        return sentence
    return structs.replace(sentence, heads=heads, relations=relations)


def has_cycle(heads: Sequence[int]) -> bool:
    """Return whether a token is its own ancestor, given each token's head index in ``heads``."""
    ancestors: tuple[int, ...] = (*heads, ROOT)  # ROOT is -1, so it indexes this last item and maps to itself.
    for _ in range(len(heads).bit_length()):  # Pointer jumping: each iteration doubles the distance.
        ancestors = itemgetter(*ancestors)(ancestors)
    return max(ancestors) != ROOT
