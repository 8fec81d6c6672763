"""The keys under which corpus-level models count tokens and arguments."""

from functools import lru_cache

from rolecast.model import Argument, Links, Sentence, to_lookup_form
from rolecast.syntax import find_content_head, find_span_head

VERB, AUXILIARY = "VERB", "AUX"
UNTAGGED = ""
LIGHT_VERB_SUFFIX = ".LV"
"""The suffix of PropBank's light-verb rolesets, such as that of *make* in *make a decision*."""

LemmaKey = tuple[str, str]
"""A normalized lemma and a part-of-speech tag. Without lemmas, the token's form is used."""


@lru_cache(1 << 17)
def _build_lemma_key(lemma: str, tag: str, relation: str) -> LemmaKey:
    if relation:  # The tree distinguishes auxiliary "have" from the lexical verb more reliably than the tagger.
        tag = AUXILIARY if relation.partition(":")[0] in ("aux", "cop") else VERB if tag == AUXILIARY else tag
    return to_lookup_form(lemma), tag


def get_lemma_keys(sentence: Sentence) -> list[LemmaKey]:
    """Return the key of each token of ``sentence``."""
    empty_column = [UNTAGGED] * len(sentence.words)
    columns = sentence.lemmas or sentence.words, sentence.tags or empty_column, sentence.relations or empty_column
    return list(map(_build_lemma_key, *columns))


def get_dependents(sentence: Sentence, head: int) -> list[int]:
    """Return the tokens of ``sentence`` that depend directly on the token ``head``."""
    return [token for token, parent in enumerate(sentence.heads) if parent == head]


def has_feature(sentence: Sentence, token: int, feature: str) -> bool:
    """Return whether ``token`` of ``sentence`` has a morphological ``feature``, such as ``Tense=Past``."""
    return bool(sentence.features) and feature in sentence.features[token]


def find_argument_head(sentence: Sentence, argument: Argument, anchor: int | None) -> int:
    """Return the content head of an expressed ``argument`` in ``sentence``, under any head convention.

    ``anchor`` is the token of the argument's predicate.
    """
    if argument.head is None:
        return find_span_head(sentence, argument.spans)
    return find_content_head(sentence, argument.head, anchor)


def get_linked_relations(source: Sentence, target: Sentence, links: Links) -> list[tuple[str, str]]:
    """Return the ``source`` and ``target`` dependency relations of each sure link in ``links``."""
    if not (source.relations and target.relations):
        return []
    return [(source.relations[link.source], target.relations[link.target]) for link in links if link.sure]
