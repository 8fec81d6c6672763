"""Preparation of a corpus for release: confidence filtering, and train/dev/test splits by document."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from math import isfinite

from msgspec import structs

from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus
from rolecast.model import Argument, Coverage, Proposition, Sentence, get_confidence
from rolecast.utils.progress import log

SPLIT_NAMES = ("train", "dev", "test")
_MAX_BLOCK_SIZE = 50


def require_confidences(corpus: Corpus) -> None:
    """Raise ``InputError`` unless a label of ``corpus`` has a confidence, without which a threshold has no effect."""
    if not any(
        proposition.provenance or any(argument.provenance for argument in proposition.arguments)
        for sentence in corpus
        for proposition in sentence.propositions
    ):
        remedy = "Pass the run directory, or a jsonl file from `rolecast label`, or omit --min-confidence."
        raise InputError(corpus.path, None, "no label has a confidence for --min-confidence to compare", remedy)


def filter_by_confidence(sentence: Sentence, threshold: float) -> Sentence:
    """Return ``sentence`` without the labels whose confidence is below ``threshold``.

    If any is removed, the annotation is marked as partial, so that a removed label never becomes a negative example.
    """

    def is_confident(label: Argument | Proposition) -> bool:
        return get_confidence(label) >= threshold

    def filter_arguments(proposition: Proposition) -> Proposition:
        arguments = tuple(filter(is_confident, proposition.arguments))
        if len(arguments) == len(proposition.arguments):
            return proposition
        return structs.replace(proposition, arguments=arguments, arguments_annotated=False)

    # A proposition without a predicate is only a container for plain spans, so the threshold does not apply to it.
    filtered = (
        filter_arguments(proposition)
        for proposition in sentence.propositions
        if is_confident(proposition) or not proposition.predicate
    )
    propositions = tuple(
        proposition for proposition in filtered if proposition.predicate or proposition.sense or proposition.arguments
    )
    if propositions == sentence.propositions:
        return sentence
    return structs.replace(sentence, propositions=propositions, coverage=Coverage.PARTIAL)


def parse_split_ratios(split: str) -> list[float]:
    """Return the train, dev and test ratios in ``split``, such as ``80/10/10``, normalized to sum to 1."""
    try:
        ratios = [float(field) for field in split.replace(",", "/").replace(":", "/").split("/")]
    except ValueError:
        ratios = []
    if len(ratios) != len(SPLIT_NAMES) or not isfinite(sum(ratios)) or min(ratios) < 0 or not sum(ratios):
        raise RolecastError(f"--split is {split!r}, but it must be ratios for train, dev and test, such as 80/10/10.")
    return [ratio / sum(ratios) for ratio in ratios]


def assign_splits(sentences: Iterable[Sentence], ratios: Sequence[float]) -> list[str]:
    """Return the split name of each of ``sentences``, approximating the train, dev and test ``ratios``.

    The assignment is deterministic, and all sentences of a document get the same split.
    """
    documents = [sentence.document for sentence in sentences]
    block_size = max(1, min(_MAX_BLOCK_SIZE, len(documents) // 100))
    remaining_counts = {
        split: ratio * len(documents) for split, ratio in zip(SPLIT_NAMES, ratios, strict=True) if ratio
    }
    groups = [document or str(index // block_size) for index, document in enumerate(documents)]
    if documents and (len(set(groups)) < len(remaining_counts) or not any(documents)):
        log.warning(
            f"Too few documents to split by document; splitting by blocks of {block_size} consecutive sentences."
        )
        groups = [str(index // block_size) for index in range(len(documents))]
    group_sizes = Counter(groups)
    sorted_groups = sorted(group_sizes, key=lambda group: (-group_sizes[group], blake2b(group.encode()).digest()))
    split_by_group: dict[str, str] = {}
    empty_splits = set(remaining_counts)
    for index, group in enumerate(sorted_groups):
        has_surplus_groups = len(sorted_groups) - index > len(empty_splits)
        candidates = [split for split in remaining_counts if split in empty_splits or has_surplus_groups]
        split = split_by_group[group] = max(candidates, key=remaining_counts.__getitem__)
        remaining_counts[split] -= group_sizes[group]
        empty_splits.discard(split)
    return [split_by_group[group] for group in groups]
