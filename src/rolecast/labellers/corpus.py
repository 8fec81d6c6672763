"""Converting corpora to training examples, for all labellers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.model import Argument, Coverage, Proposition, Provenance, Sentence, get_token_indices, normalize_role
from rolecast.syntax import find_content_head, find_span_head

VALIDATED = Provenance("review", 1.0)
"""The provenance of a label that a reviewer validated."""
_HELD_OUT_BLOCK_SIZE = 20
_MIN_HELD_OUT_STRIDE = 25
_HELD_OUT_TARGET_COUNT = 1500


class TrainingCorpus(NamedTuple):
    """Annotated sentences in one language."""

    language: str
    sentences: Sequence[Sentence]
    weight: float = 1.0
    """The loss weight of its labels, relative to other corpora."""


class Example(NamedTuple):
    """An analyzed sentence whose propositions all have a predicate, and whose arguments all have a content head."""

    language: str
    sentence: Sentence
    weight: float
    is_exemplar: bool = False
    """Whether it was chosen to illustrate a sense, so that it says nothing about how frequent senses are."""


def is_annotated(sentence: Sentence) -> bool:
    """Return whether ``sentence`` has words, and either has propositions or is known to have none."""
    return bool(sentence.words) and (bool(sentence.propositions) or sentence.coverage == Coverage.FULL)


def is_model_labelled(sentence: Sentence) -> bool:
    """Return whether any label of ``sentence`` was projected or predicted, and is not validated."""
    labels = (label for proposition in sentence.propositions for label in proposition.labels)
    return any(label.provenance and not is_gold(label) for label in labels)


def is_gold(label: Argument | Proposition) -> bool:
    """Return whether ``label`` came with an input corpus or was validated. A placeholder predicate is not gold."""
    if label.provenance:
        return label.provenance.method == VALIDATED.method
    return isinstance(label, Argument) or label.sense is not None


def has_senses(sentences: Iterable[Sentence]) -> bool:
    """Return whether any of ``sentences`` has a predicate with a roleset or a frame."""
    return any(
        proposition.predicate and proposition.sense for sentence in sentences for proposition in sentence.propositions
    )


def find_argument_content_head(sentence: Sentence, argument: Argument, anchor: int) -> int:
    """Return the token of ``sentence`` that represents ``argument`` of the predicate at ``anchor``.

    The result does not depend on which head convention ``argument.head`` follows.
    """
    if argument.head is None:
        return find_span_head(sentence, argument.spans)
    head = find_content_head(sentence, argument.head, anchor)
    return head if not argument.spans or head in argument.tokens else argument.head


def require_head(argument: Argument) -> int:
    """Return the head of an ``argument`` of an ``Example``. Raises ``ValueError`` if it has none."""
    if argument.head is None:
        raise ValueError(f"the {argument.role} argument of a training example has no head")
    return argument.head


def merge_heads_and_spans(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Return ``sentences``, merging those that occur once with heads and once with spans, as in EWT's two files."""
    sentences = list(sentences)
    headless_by_words: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for index in reversed(range(len(sentences))):
        if all(argument.head is None for argument in sentences[index].arguments):
            headless_by_words[sentences[index].words].append(index)
    merged_indices = set()
    for index, sentence in enumerate(sentences):
        candidates = headless_by_words.get(sentence.words)
        if not candidates or index in merged_indices or any(argument.spans for argument in sentence.arguments):
            continue
        for candidate in reversed(candidates):
            if candidate != index and _has_compatible_senses(sentence, sentences[candidate]):
                candidates.remove(candidate)
                merged_indices.add(candidate)
                sentences[index] = _copy_spans(sentence, sentences[candidate])
                break
    return [sentence for index, sentence in enumerate(sentences) if index not in merged_indices]


def _has_compatible_senses(first: Sentence, second: Sentence) -> bool:
    first_senses = {proposition.sense for proposition in first.propositions}
    second_senses = {proposition.sense for proposition in second.propositions}
    return first_senses == second_senses or bool(first_senses & second_senses)


def _copy_spans(with_heads: Sentence, with_spans: Sentence) -> Sentence:
    arguments_by_anchor = {proposition.anchor: proposition.arguments for proposition in with_spans.propositions}

    def add_span(argument: Argument, proposition: Proposition) -> Argument:
        role = normalize_role(argument.role).removeprefix("C-")
        spans = (
            span
            for candidate in arguments_by_anchor.get(proposition.anchor, ())
            if normalize_role(candidate.role).removeprefix("C-") == role
            for span in candidate.spans
        )
        return replace(argument, spans=tuple(span for span in spans if argument.head in get_token_indices([span]))[:1])

    propositions = (
        replace(proposition, arguments=tuple(add_span(argument, proposition) for argument in proposition.arguments))
        for proposition in with_heads.propositions
    )
    return replace(with_heads, propositions=tuple(propositions))


def build_examples(corpora: Sequence[TrainingCorpus]) -> list[Example]:
    """Return an example for each annotated sentence of the analyzed ``corpora``.

    If the corpora mix role notations, such as ``A0`` and ``ARG0``, the long notation is used.
    """
    roles = {argument.role for corpus in corpora for sentence in corpus.sentences for argument in sentence.arguments}
    role_names = {role: normalize_role(role) for role in roles}
    if len(set(role_names.values())) == len(roles):
        role_names = {role: role for role in roles}

    def normalize_sentence(sentence: Sentence) -> Sentence:
        propositions = []
        for proposition in sentence.propositions:
            if (anchor := proposition.anchor) is not None:
                arguments = tuple(
                    replace(
                        argument,
                        role=role_names[argument.role],
                        head=find_argument_content_head(sentence, argument, anchor),
                    )
                    for argument in proposition.arguments
                    if argument.expressed
                )
                propositions.append(replace(proposition, arguments=arguments))
        return replace(sentence, propositions=tuple(propositions))

    return [
        Example(corpus.language, normalize_sentence(sentence), corpus.weight)
        for corpus in corpora
        for sentence in corpus.sentences
        if is_annotated(sentence)
    ]


def split_held_out(examples: Sequence[Example], language: str) -> tuple[list[Example], list[Example]]:
    """Return the training and the held-out part of ``examples``. At most 1 in 25 of those in ``language`` is held out.

    Adjacent sentences are correlated, so they are held out in blocks.
    """
    indices = [index for index, example in enumerate(examples) if example.language == language]
    stride = max(_MIN_HELD_OUT_STRIDE, len(indices) // _HELD_OUT_TARGET_COUNT)
    held_out = {index for rank, index in enumerate(indices) if rank // _HELD_OUT_BLOCK_SIZE % stride == stride - 1}
    training = [example for index, example in enumerate(examples) if index not in held_out]
    return training, [examples[index] for index in sorted(held_out)]
