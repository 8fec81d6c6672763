"""A batch of sentences as named integer columns.

All tokens share one index space, with padding between sentences. Index 0 is padding, and means "no such token".
Forms and lemmas are hashed with their language. Tags and relations are not, so languages share those weights.

Feature templates refer to columns and links by name, so the names are part of the stored format.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rolecast.labellers.decoding import Indices
from rolecast.labellers.lexicon import get_lemma_and_form
from rolecast.model import ROOT, Sentence, to_lookup_form

Column = NDArray[Any]
_PADDING = 2
_TOKEN_COLUMNS = ("word", "lemma", "tag", "fine", "form", "ending", "shape", "language", "punctuation", "verbal")
_SHARED_FEATURES = re.compile(r"(?:VerbForm|Voice|Reflex|Poss|Polarity)=\w+|PronType=(?:Rel|Int)|Tense=\w+(?=.*Part)")
# The relations of each kind of dependent. Templates name the first eight; the last two only contribute to the frame.
_DEPENDENTS = {
    "marker": "case mark",
    "subject": "nsubj csubj",
    "object": "obj",
    "particle": "compound:prt",
    "auxiliary": "aux cop",
    "determiner": "det nmod:poss",
    "oblique": "obl nmod",
    "clause": "ccomp xcomp",
    "recipient": "iobj",
    "expletive": "expl",
}
_DEPENDENT_KINDS = {relation: kind for kind, names in enumerate(_DEPENDENTS.values()) for relation in names.split()}
_FRAME_DEPENDENTS = ("subject", "object", "clause", "recipient", "expletive")
"""The dependents that make up a token's subcategorization frame."""


def hash_text(text: str) -> int:
    """Return a 32-bit hash of ``text`` that is stable across processes."""
    return crc32(text.encode(errors="replace"))


@lru_cache(1 << 17)
def _encode_token(language: str, word: str, lemma: str, tag: str, fine_tag: str, features: str) -> bytes:
    """Return a packed row of ``_TOKEN_COLUMNS``."""
    form = to_lookup_form(word)
    shape = "d" if word[:1].isdigit() else "X" if word.isupper() else "Xx" if word[:1].isupper() else "x"
    texts = (
        f"{language} {form}",
        f"{language} {to_lookup_form(lemma)}",
        # Without a tagger, short words and suffixes are the best substitutes for tags.
        tag or f"{language} {form if len(form) < 4 else form[-1]}",
        fine_tag or f"{language} {form if len(form) < 5 else form[-2:]}",
        "|".join(_SHARED_FEATURES.findall(features)),
        f"{language} {form[-3:]}",
        shape,
        language,
    )
    flags = not any(map(str.isalnum, word)) and tag in ("", "PUNCT"), tag in ("VERB", "AUX")
    return np.array([*map(hash_text, texts), *flags], np.uint32).tobytes()


@lru_cache(1024)
def _encode_relation(relation: str) -> bytes:
    """Return a packed row: the hashes of the coarse and the full relation, its dependent kind, and a passive flag."""
    base = relation.partition(":")[0]
    kind = _DEPENDENT_KINDS.get(relation, _DEPENDENT_KINDS.get(base, len(_DEPENDENTS)))
    # Treebanks subdivide relations differently, but they agree on these subtypes.
    coarse = relation if relation.endswith((":pass", ":agent", ":relcl", ":poss", ":prt")) else base
    return np.array([hash_text(coarse), hash_text(relation), kind, relation.endswith(":pass")], np.uint32).tobytes()


class TokenTable:
    """The tokens of ``sentences``, each of which is in the corresponding entry of ``languages``.

    Attributes:
        size: The length of every column, including padding.
        starts, ends: The half-open index range of each sentence.
        is_parsed: Whether each sentence has a tree.
        token_indices: The indices that are not padding.
        sentence_indices: The sentence at each index.
        depths: The tree depth at each index.
        columns: The attribute values at each index, by name.
        links: The index of a related token at each index, by name, such as ``parent`` or ``object``.
    """

    def __init__(self, languages: Sequence[str], sentences: Sequence[Sentence]) -> None:
        self.languages, self.sentences = languages, sentences
        lengths = np.array([len(sentence.words) for sentence in sentences], np.int64)
        self.ends = np.cumsum(lengths + _PADDING)
        self.starts = self.ends - lengths
        sentence_indices = np.repeat(np.arange(len(lengths)), lengths)
        self.token_indices: Indices = np.arange(len(sentence_indices)) + _PADDING * (sentence_indices + 1)
        self.size = len(sentence_indices) + _PADDING * (len(lengths) + 1)
        self.sentence_indices = self.insert_padding(sentence_indices)
        self.columns = dict(zip(_TOKEN_COLUMNS, self._build_token_columns(), strict=True))

        relation_names = chain.from_iterable(
            sentence.relations or repeat("", len(sentence.words)) for sentence in sentences
        )
        relations, subtypes, kinds, is_passive = self._unpack_rows(b"".join(map(_encode_relation, relation_names)), 4)
        heads = np.fromiter(
            chain.from_iterable(sentence.heads or repeat(ROOT, len(sentence.words)) for sentence in sentences), np.int64
        )
        parents = self.insert_padding(np.where(heads == ROOT, 0, heads + self.starts[sentence_indices]))
        self.is_parsed = np.array([bool(sentence.heads) for sentence in sentences], np.bool_)
        self.depths, first, last, dependents = _compute_tree_columns(
            parents, kinds, self.token_indices, len(_DEPENDENTS)
        )
        indices = np.arange(self.size)
        self.links: dict[str, Indices] = dict(zip(_DEPENDENTS, dependents, strict=False))
        self.links |= {
            "parent": parents,
            "first": first,
            "last": last,
            "next": np.minimum(indices + 1, self.size - 1),
            "previous": np.maximum(indices - 1, 0),
            # A copula's subject depends on its complement.
            "host": np.where(kinds == _DEPENDENT_KINDS["cop"], parents, indices),
        }
        voice = np.zeros(self.size, np.uint32)
        voice[parents[is_passive > 0]] = 1
        frame = sum((self.links[name] > 0) << bit for bit, name in enumerate(_FRAME_DEPENDENTS))
        self.columns |= {
            "relation": relations,
            "subtype": subtypes,
            "voice": voice,
            "frame": np.asarray(frame),
            "parsed": self.insert_padding(self.is_parsed[sentence_indices]),
            "subjected": self.links["subject"] > 0,
        }

    def _build_token_columns(self) -> Column:
        empty = repeat("")
        rows = (
            map(
                _encode_token,
                repeat(language),
                sentence.words,
                sentence.lemmas or sentence.words,
                sentence.tags or empty,
                sentence.fine_tags or empty,
                sentence.features or empty,
            )
            for language, sentence in zip(self.languages, self.sentences, strict=True)
        )
        return self._unpack_rows(b"".join(chain.from_iterable(rows)), len(_TOKEN_COLUMNS))

    def _unpack_rows(self, rows: bytes, column_count: int) -> Column:
        return self.insert_padding(np.frombuffer(rows, np.uint32).reshape(-1, column_count).T)

    def insert_padding(self, values: Column) -> Column:
        """Return ``values``, whose last axis has an entry per token, with zeros inserted at the padding indices."""
        padded = np.zeros((*values.shape[:-1], self.size), values.dtype)
        padded[..., self.token_indices] = values
        return padded

    def get_column(self, path: str) -> Column:
        """Return the value at each index of an attribute ``path``, such as ``lemma`` or ``parent.object.lemma``."""
        if path not in self.columns:
            link, _, remainder = path.partition(".")
            self.columns[path] = self.get_column(remainder)[self.links[link]]
        return np.asarray(self.columns[path])

    def get_lookup_keys(self, indices: Indices) -> list[tuple[str, str, str]]:
        """Return the language, lemma and form of the tokens at ``indices``, normalized as in the lexicon."""
        sentence_indices = self.sentence_indices[indices]
        tokens = indices - self.starts[sentence_indices]
        return [
            (self.languages[sentence_index], *get_lemma_and_form(self.sentences[sentence_index], token))
            for sentence_index, token in zip(sentence_indices.tolist(), tokens.tolist(), strict=True)
        ]


@njit(cache=True, nogil=True)
def _compute_tree_columns(
    parents: Indices, kinds: Column, token_indices: Indices, kind_count: int
) -> tuple[Indices, Indices, Indices, Indices]:
    """Return each token's depth, the first and last tokens of its subtree, and its first dependent of each kind."""
    depths, first, last = np.zeros_like(parents), np.arange(len(parents)), np.arange(len(parents))
    dependents = np.zeros((kind_count + 1, len(parents)), np.int64)
    visited_from = np.zeros_like(parents)
    for token in token_indices:
        ancestor = token
        while ancestor:
            visited_from[ancestor] = token
            if visited_from[parents[ancestor]] == token:  # Break a cycle in an input tree.
                parents[ancestor] = 0
            first[ancestor], last[ancestor] = min(first[ancestor], token), max(last[ancestor], token)
            depths[token] += 1
            ancestor = parents[ancestor]
        if parents[token] and not dependents[kinds[token], parents[token]]:
            dependents[kinds[token], parents[token]] = token
    return depths, first, last, dependents
