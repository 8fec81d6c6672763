"""Comparing each sentence of an edited export with the labels that the run would export."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rolecast.annotations.importing.differences import (
    Difference,
    UnmappedLabelError,
    compare_sentences,
    iter_differences,
)
from rolecast.annotations.importing.sentence_matching import SentenceMatcher
from rolecast.annotations.overlay import build_reviewed_sentence
from rolecast.annotations.reviewed_run import ReviewedRun, detect_label_scheme
from rolecast.annotations.sentence_review import ReviewStatus
from rolecast.model import Coverage, Sentence
from rolecast.runs.directory import RunDirectory
from rolecast.runs.retraining import ShardNames, get_shard_paths, read_label_versions
from rolecast.utils.workers import split_into_batches

BATCH_SIZE = 2000

RoundTrip = Callable[[list[Sentence]], list[Sentence]]
"""Returns sentences as they read after an export in the file's format."""


class Comparison(NamedTuple):
    sentence_id: str
    """The id in the file."""
    pair_index: int | None
    """None if the run has no pair with the sentence's words."""
    differences: tuple[Difference, ...] = ()
    is_rejected: bool = False
    """Whether a reviewer has rejected the whole pair, so that an export has no labels for it."""
    is_annotated: bool = True
    """False if the file has no labels for the sentence, and that does not mean that it has none."""

    @property
    def has_changes(self) -> bool:
        return any(difference.is_change for difference in iter_differences(self.differences))


class CorpusComparer:
    """Compares sentences with the pairs of ``run``, as ``round_trip`` exports them."""

    def __init__(self, run: RunDirectory, round_trip: RoundTrip) -> None:
        self._run, self._round_trip = run, round_trip
        self.reviewed_run, self.scheme = ReviewedRun(run), detect_label_scheme(run)
        revisions = self.reviewed_run.revision_index
        reviews = {index: revisions.get_review(index) for index in revisions.reviewed_pair_indices}
        translations = {index: review.current_sentence for index, review in reviews.items() if review}
        self.matcher = SentenceMatcher(run, translations)
        self._roles: set[str] = set()

    def iter_comparisons(
        self, sentences: Iterable[Sentence], *, has_ids: bool, detect_version: bool
    ) -> Iterator[Comparison]:
        """Yield a comparison for each of ``sentences`` that has words. ``has_ids`` is whether their format stores ids.

        With ``detect_version``, they may have been exported before a retraining, whose changes are then no edits.
        """
        current = self._run.manifest.shards
        versions = read_label_versions(self._run) if detect_version else [current]
        for batch in split_into_batches((sentence for sentence in sentences if sentence.words), BATCH_SIZE):
            matched = {}
            for sentence in batch:
                pair_index = self.matcher.match_sentence(sentence, has_ids=has_ids)
                is_annotated = bool(sentence.propositions) or sentence.coverage is not Coverage.NONE
                if pair_index is None or not is_annotated:
                    yield Comparison(sentence.id, pair_index, is_annotated=is_annotated)
                else:
                    matched[pair_index] = sentence
            if matched:
                results = {version: self._compare_batch(matched, version) for version in versions}
                change_counts = {version: sum(entry.has_changes for entry in results[version]) for version in versions}
                best = min(versions, key=lambda version: (change_counts[version], version != current))
                if len(set(change_counts.values())) > 1:
                    versions = [best]
                yield from results[best]

    def _compare_batch(self, sentences: dict[int, Sentence], version: ShardNames) -> list[Comparison]:
        pairs = self.matcher.read_pairs(get_shard_paths(self._run, version), sentences)
        self._roles.update(argument.role for pair in pairs.values() for argument in pair.source.arguments)
        overlays = [self.reviewed_run.build_overlay(index, pairs[index]) for index in sentences]
        is_rejected = [overlay.status is ReviewStatus.REJECTED for overlay in overlays]
        overlays = [
            overlay._replace(status=ReviewStatus.OPEN) if rejected else overlay
            for overlay, rejected in zip(overlays, is_rejected, strict=True)
        ]
        exports = self._round_trip(list(map(build_reviewed_sentence, overlays)))
        comparisons = []
        for (pair_index, edited), overlay, exported, rejected in zip(
            sentences.items(), overlays, exports, is_rejected, strict=True
        ):
            if rejected and not edited.propositions:
                comparisons.append(Comparison(edited.id, pair_index, is_annotated=False))
                continue
            try:
                differences = compare_sentences(overlay, exported, edited, self.scheme, self._roles)
                comparisons.append(Comparison(edited.id, pair_index, differences, rejected))
            except UnmappedLabelError:
                comparisons.append(Comparison(edited.id, None))
        return comparisons
