"""Projection across a link of several sentences: they are concatenated for word alignment, and then separated.

    [He]ARG0 <left>, and [she]ARG0 <stayed>.      Il est parti. Elle est restée.

becomes one pair per target sentence. Both have the whole source, with the propositions that belong to that target:

    [He]ARG0 <left>, and she stayed.              Il est parti.
    He left, and [she]ARG0 <stayed>.              Elle est restée.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, TypeVar

from msgspec.structs import replace

from rolecast.model import ROOT, Argument, Coverage, Links, Proposition, Sentence, Span

Label = TypeVar("Label", Argument, Proposition)
_TOKEN_COLUMNS = ("words", "lemmas", "tags", "fine_tags", "features", "relations")
_ARGUMENT_VOTE_WEIGHT = 0.01
"""Arguments decide a proposition's target sentence only if its predicate has no link."""


def concatenate_sentences(sentences: Sequence[Sentence]) -> Sentence:
    """Return ``sentences``, at least one, as a single sentence with all their labels, and a tree root for each."""
    if len(sentences) == 1:
        return sentences[0]
    fields: dict[str, Any] = {
        name: tuple(chain.from_iterable(getattr(sentence, name) for sentence in sentences))
        for name in _TOKEN_COLUMNS
        if all(getattr(sentence, name) for sentence in sentences)
    }
    starts, ends, heads, propositions, multiwords = [], [], [], [], []
    token_offset = character_offset = 0
    for sentence in sentences:
        starts += [start + character_offset for start in sentence.starts]
        ends += [end + character_offset for end in sentence.ends]
        heads += [head if head == ROOT else head + token_offset for head in sentence.heads]
        multiwords += [
            replace(multiword, words=_shift_spans([multiword.words], token_offset)[0])
            for multiword in sentence.multiwords
        ]
        for proposition in sentence.propositions:
            arguments = tuple(
                _shift_label(argument, "spans", token_offset, character_offset) for argument in proposition.arguments
            )
            shifted = _shift_label(proposition, "predicate", token_offset, character_offset)
            propositions.append(replace(shifted, arguments=arguments, layers=()))
        token_offset += len(sentence.words)
        character_offset += len(sentence.text) + 1
    first, last = sentences[0], sentences[-1]
    coverages = {sentence.coverage for sentence in sentences}
    return Sentence(
        "+".join(sentence.id for sentence in sentences),
        " ".join(sentence.text for sentence in sentences),
        starts=tuple(starts),
        ends=tuple(ends),
        heads=tuple(heads) if len(heads) == token_offset else (),
        analyzer=first.analyzer,
        propositions=tuple(propositions),
        coverage=first.coverage if len(coverages) == 1 else Coverage.PARTIAL,
        document=first.document,
        document_span=first.document_span
        and last.document_span
        and Span(first.document_span.start, last.document_span.end),
        multiwords=tuple(multiwords),
        **fields,
    )


def _shift_spans(spans: Sequence[Span], offset: int) -> tuple[Span, ...]:
    return tuple(Span(start + offset, end + offset) for start, end in spans)


def _shift_label(label: Label, span_field: str, token_offset: int, character_offset: int) -> Label:
    return replace(
        label,
        head=None if label.head is None else label.head + token_offset,
        characters=_shift_spans(label.characters, character_offset),
        **{span_field: _shift_spans(getattr(label, span_field), token_offset)},
    )


def split_by_target(source: Sentence, targets: Sequence[Sentence], links: Links) -> Iterator[tuple[Sentence, Links]]:
    """Yield, for each of ``targets``, ``source`` with the propositions to project there, and the links to it.

    ``links`` refer to the concatenation of ``targets``. Each proposition is assigned to exactly one target.
    """
    starts = list(accumulate((len(target.words) for target in targets[:-1]), initial=0))
    target_indices = [bisect_right(starts, link.target) - 1 for link in links]

    def select_target(label: Proposition | Argument) -> int:
        arguments = label.arguments if isinstance(label, Proposition) else ()
        weights = {token: _ARGUMENT_VOTE_WEIGHT for argument in arguments for token in argument.tokens}
        weights |= dict.fromkeys(label.tokens, 1.0)
        votes = [0.0] * len(targets)
        for link, target_index in zip(links, target_indices, strict=True):
            votes[target_index] += weights.get(link.source, 0) * link.probability
        return votes.index(max(votes))

    propositions: list[list[Proposition]] = [[] for _ in targets]
    for proposition in source.propositions:
        if proposition.predicate or proposition.sense or len(targets) == 1:
            propositions[select_target(proposition)].append(proposition)
            continue
        # Plain spans, such as names, are independent of each other.
        assigned_indices = list(map(select_target, proposition.arguments))
        for target_index in set(assigned_indices):
            assignments = zip(proposition.arguments, assigned_indices, strict=True)
            arguments = tuple(argument for argument, index in assignments if index == target_index)
            propositions[target_index].append(replace(proposition, arguments=arguments))
    for target_index, start in enumerate(starts):
        assigned_links = (link for link, index in zip(links, target_indices, strict=True) if index == target_index)
        yield (
            replace(source, propositions=tuple(propositions[target_index])),
            tuple(replace(link, target=link.target - start) for link in assigned_links),
        )
