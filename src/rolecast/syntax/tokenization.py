"""Tokenization of raw text, with corrections for how tokenizers split contractions.

Elisions occur as ``qu'il``, ``qu' il`` and ``qu ' il``. All three give the parser the same two tokens, and so do
``don't``, ``DON'T``, ``don 't`` and ``don ' t``.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TypeVar

from msgspec.structs import replace

from rolecast.model import Argument, Proposition, Sentence, Span, build_spans, get_token_indices
from rolecast.model.normalization import normalize_with_offsets, unify_cedillas
from rolecast.syntax.parser import TokenOffsetFinder

Label = TypeVar("Label", Argument, Proposition)
_MAX_ELISION_LENGTH = len("aujourd")
_MAX_QUOTED_ELISION_LENGTH = 2
_CAPITAL_CONTRACTION_LENGTHS = range(len("GONNA"), len("SHOULDN'T'VE") + 1)
"""Without an apostrophe, a shorter word in capitals is more often an acronym: ``ID`` is not ``I'd``."""


class Tokenizer:
    """Applies a backend's tokenizer, ``find_token_offsets``, to sentences."""

    def __init__(self, find_token_offsets: TokenOffsetFinder) -> None:
        self._find_token_offsets = find_token_offsets
        self._split_text = lru_cache(4096)(lambda text: [text[start:end] for start, end in find_token_offsets(text)])

    def __call__(self, sentence: Sentence) -> Sentence:
        """Return ``sentence`` retokenized, with its labels on the same characters."""
        text, original = normalize_with_offsets(sentence.text)
        text = unify_cedillas(text)
        offsets = [(start, end) for start, end in self._find_token_offsets(text) if text[start:end].strip()]
        offsets = self._split_capital_contractions(text, offsets)
        if "'" in text:
            hosts = self.find_apostrophe_hosts([text[start:end] for start, end in offsets])
            for apostrophe, host in reversed(hosts.items()):
                first = min(apostrophe, host)
                if offsets[first][1] == offsets[first + 1][0]:
                    offsets[first : first + 2] = [(offsets[first][0], offsets[first + 1][1])]
        if not isinstance(original, range):
            offsets = [(original[start], original[end]) for start, end in offsets if original[start] < original[end]]
        return _replace_tokens(sentence, offsets)

    def find_apostrophe_hosts(self, words: Sequence[str]) -> dict[int, int]:
        """Return a map from each apostrophe in ``words`` that is part of an adjacent token to that token, by index.

        Examples are ``l'`` and ``'s``. Quotation marks are not included.
        """
        hosts: dict[int, int] = {}
        is_quoted = False
        for index, word in enumerate(words):
            if word != "'":
                continue
            before, after = words[index - 1] if index else "", words[index + 1] if index + 1 < len(words) else ""
            if before.isalpha() and after[:1].isalpha() and hosts.get(index - 2) != index - 1:
                max_length = _MAX_QUOTED_ELISION_LENGTH if is_quoted else _MAX_ELISION_LENGTH
                if self._split_contraction(before, f"'{after}"):
                    hosts[index] = index + 1
                elif len(before) <= max_length and self._is_elided_form(before):
                    hosts[index] = index - 1
            is_quoted ^= index not in hosts
        return hosts

    def resplit_contractions(self, words: Sequence[str]) -> list[str]:
        """Return ``words`` with contractions as this tokenizer splits them in lower case.

        The token count does not change: ``won 't`` and ``WO N'T`` both become ``wo n't``.
        """
        result = list(words)
        for index, (host, clitic) in enumerate(pairwise(words)):
            if "'" not in clitic[:2] or not (parts := self._split_contraction(host, clitic)):
                continue
            if len(parts[0]) < len(host) or clitic[:2] == "N'":
                result[index] = host[: len(parts[0])] if clitic.islower() else parts[0]
            result[index + 1] = parts[1]
        return result

    def _split_contraction(self, host: str, clitic: str) -> list[str] | None:
        """Return the two lowercase tokens of ``host + clitic``, if the second has the apostrophe and a letter."""
        if not host.isalpha() or not clitic[-1:].isalpha():
            return None
        parts = self._split_text((host + clitic).lower())
        return parts if len(parts) == 2 and "'" in parts[1] and len(parts[0]) <= len(host) else None

    def _split_capital_contractions(self, text: str, offsets: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Split ``DON'T`` like ``don't``. A tokenizer lists its contractions only in lower case and title case."""
        result: list[tuple[int, int]] = []
        for start, end in offsets:
            word = text[start:end]
            if not word[1:].islower() and _may_be_contraction(word):
                result += pairwise(accumulate(map(len, self._split_text(word.lower())), initial=start))
            else:
                result.append((start, end))
        return result

    def _is_elided_form(self, word: str) -> bool:
        return self._split_text(f"{word}'a") == [f"{word}'", "a"]


def _may_be_contraction(word: str) -> bool:
    is_candidate = "'" in word[1:-1] or (word.isupper() and len(word) in _CAPITAL_CONTRACTION_LENGTHS)
    return is_candidate and word.replace("'", "").isalpha() and len(word.lower()) == len(word)


def _replace_tokens(original: Sentence, offsets: list[tuple[int, int]]) -> Sentence:
    """Return ``original`` with tokens at the character ``offsets``, and with its labels on the same characters."""
    words = tuple([original.text[start:end] for start, end in offsets])
    starts, ends = zip(*offsets, strict=True) if offsets else ((), ())
    if (starts, ends) == (original.starts, original.ends):
        return replace(original, tokenized=True)
    result = replace(original, words=words, starts=starts, ends=ends, tokenized=True, columns={}, multiwords=())
    result = replace(result, lemmas=(), tags=(), fine_tags=(), features=(), heads=(), relations=(), analyzer=None)

    def remap_label(label: Label, has_spans: bool) -> tuple[Label, tuple[Span, ...]]:
        characters = original.get_label_character_spans(label)
        spans = tuple(filter(None, map(result.get_token_span, characters)))
        if len(tokens := get_token_indices(spans)) != len(set(tokens)):
            spans = build_spans(tokens)
        head = None
        if label.head is not None:
            head_span = result.get_token_span(Span(original.starts[label.head], original.ends[label.head]))
            head = max(range(*head_span), key=lambda token: len(words[token])) if head_span else None
        needs_characters = (has_spans or label.characters) and result.get_character_spans(spans) != characters
        return replace(label, head=head, characters=characters if needs_characters else ()), spans if has_spans else ()

    propositions = []
    for proposition in original.propositions:
        remapped = (remap_label(argument, bool(argument.spans)) for argument in proposition.arguments)
        arguments = tuple(replace(argument, spans=spans) for argument, spans in remapped)
        proposition, predicate = remap_label(proposition, bool(proposition.predicate))
        propositions.append(replace(proposition, predicate=predicate, arguments=arguments))
    return replace(result, propositions=tuple(propositions))
