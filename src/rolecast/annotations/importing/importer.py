"""Importing an edited export: saving its edits as one reviewer's decisions, all or none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from rolecast.annotations.edit_checks import check_label_name
from rolecast.annotations.importing.comparison import BATCH_SIZE, Comparison, CorpusComparer, RoundTrip
from rolecast.annotations.importing.differences import Difference, iter_differences
from rolecast.annotations.importing.export_state import ExportState
from rolecast.annotations.importing.recording import Recorder
from rolecast.annotations.importing.timestamps import create_import_timestamp
from rolecast.annotations.overlay import PairOverlay, overlay_review
from rolecast.annotations.remapping import remap_decisions
from rolecast.annotations.sentence_review import Label, ReviewStatus, filter_decided, strip_annotations
from rolecast.annotations.store import ReviewUpdate
from rolecast.annotations.validity import find_unconfirmed_problems
from rolecast.errors import InputError, RolecastError
from rolecast.formats import Corpus
from rolecast.formats.losses import Capability
from rolecast.formats.registry import get_corpus_format
from rolecast.inventory import Inventory
from rolecast.model import Pair
from rolecast.runs.directory import RunDirectory
from rolecast.utils.progress import show_progress, track_progress
from rolecast.utils.workers import split_into_batches


@dataclass
class ImportResult:
    """What an import recorded. A sentence is named by its id in the file, or by its number if the format has none."""

    sentence_count: int = 0
    """The file's annotated sentences that the run has."""
    changed_sentence_count: int = 0
    decision_counts: Counter[str] = field(default_factory=Counter)
    """The new decisions, keyed by ``corrected``, ``added``, ``rejected`` and ``accepted``."""
    unmatched_ids: list[str] = field(default_factory=list)
    """The sentences whose words are those of no pair."""
    outdated_ids: list[str] = field(default_factory=list)
    """The sentences in which a correction stays that the file lacks, because it was exported earlier."""
    filtered_count: int = 0
    """The missing labels that are not rejected, because the export omitted them as unvalidated or unconfident."""
    problems: list[tuple[str, str]] = field(default_factory=list)
    """The sentence and the cause for each predicate whose edits were skipped as invalid."""


class Importer:
    """Imports the edits in ``corpus`` into ``run``.

    Args:
        run: The run.
        corpus: An edited export of the run, or of part of it.
        round_trip: Exports sentences in the format of ``corpus``, and reads them back.
        inventory: Defines the valid senses and roles, if known.
        accept: Accept each sentence of ``corpus`` whole, as the file has it.
        allow_invalid: Also record the edits that the review page would ask to confirm.
    """

    def __init__(
        self,
        run: RunDirectory,
        corpus: Corpus,
        round_trip: RoundTrip,
        inventory: Inventory | None,
        *,
        accept: bool,
        allow_invalid: bool,
    ) -> None:
        self._run, self._corpus, self._inventory = run, corpus, inventory
        self._accept, self._allow_invalid = accept, allow_invalid
        self._comparer = CorpusComparer(run, round_trip)
        self._revisions = self._comparer.reviewed_run.revision_index
        self._state, self._result, self._timestamp = ExportState(), ImportResult(), create_import_timestamp()

    def import_decisions(self, reviewer: str) -> ImportResult:
        """Save the edits as the decisions of ``reviewer``, and return the summary."""
        updates = []
        for batch in split_into_batches(self._find_edits().items(), BATCH_SIZE):
            pairs = self._comparer.matcher.read_pairs(self._run.shard_paths, (index for index, _ in batch))
            for pair_index, comparison in batch:
                if not self._accept:
                    comparison = self._remove_non_edits(comparison)
                if update := self._build_update(pair_index, pairs[pair_index], comparison, reviewer):
                    updates.append(update)
        if updates:
            self._revisions.store.save_reviews(updates)
        self._result.changed_sentence_count = len(updates)
        return self._result

    def _find_edits(self) -> dict[int, Comparison]:
        """Return the comparisons that may yield decisions, by pair index."""
        has_ids, edits = Capability.IDS in get_corpus_format(self._corpus.format).capabilities, {}
        with show_progress("Comparing") as advance:
            sentences = track_progress(self._corpus, advance)
            for entry in self._comparer.iter_comparisons(sentences, has_ids=has_ids, detect_version=not self._accept):
                if entry.pair_index is None:
                    self._result.unmatched_ids.append(entry.sentence_id)
                elif entry.is_annotated:
                    self._result.sentence_count += 1
                    if entry.is_rejected and not self._accept:
                        self._result.outdated_ids.append(entry.sentence_id)
                        continue
                    self._state.add_differences(entry.differences)
                    if self._accept or entry.has_changes:
                        edits[entry.pair_index] = entry
        if not self._result.sentence_count:
            cause = f"it has no annotated sentence with the words of a translation in {self._run.path}"
            raise InputError(self._corpus.path, None, cause, "Pass a file that `rolecast convert RUN` wrote.")
        return edits

    def _remove_non_edits(self, comparison: Comparison) -> Comparison:
        outdated: list[Difference] = []

        def select_edits(differences: Sequence[Difference]) -> tuple[Difference, ...]:
            edits = []
            for difference in differences:
                if difference.is_change and self._state.predates_correction(difference):
                    outdated.append(difference)
                elif difference.is_change and self._state.is_filtered(difference):
                    self._result.filtered_count += 1
                else:
                    edits.append(difference._replace(arguments=select_edits(difference.arguments)))
                    continue
                if difference.new and difference.old and difference.old.is_active:  # Its arguments may have edits.
                    edits.append(Difference(difference.old, difference.old.label, select_edits(difference.arguments)))
            return tuple(edits)

        comparison = comparison._replace(differences=select_edits(comparison.differences))
        if outdated:
            self._result.outdated_ids.append(comparison.sentence_id)
        return comparison

    def _build_update(self, pair_index: int, pair: Pair, comparison: Comparison, reviewer: str) -> ReviewUpdate | None:
        revision, merged = self._revisions.get_revision(pair_index, reviewer), self._revisions.get_review(pair_index)
        review = revision.review if revision else self._revisions.create_review(reviewer, pair)
        if merged and merged.edited_pair and merged.current_sentence.words != review.current_sentence.words:
            decisions = remap_decisions(review.decisions, review.current_sentence, merged.current_sentence)
            review = replace(review, decisions=decisions, edited_pair=merged.edited_pair)
        overlay = overlay_review(pair, review, self._comparer.scheme.inventory)
        differences = []
        for predicate in comparison.differences:
            if problems := self._find_problems(overlay, predicate):
                self._result.problems.append((comparison.sentence_id, problems[0]))
                if predicate.old is None or not predicate.old.is_active:
                    continue
                predicate = Difference(predicate.old, predicate.old.label, absence="partial")
            differences.append(predicate)
        is_complete = len(differences) == len(comparison.differences) and not any(
            difference.absence == "partial" for difference in iter_differences(differences)
        )
        recorder = self._create_recorder()
        decisions = recorder.record_differences(overlay.decisions, differences)
        status = ReviewStatus.ACCEPTED if self._accept and is_complete else review.status
        if not recorder.counts and status is review.status:
            return None
        self._result.decision_counts += recorder.counts
        review = replace(review, status=ReviewStatus.OPEN if status is ReviewStatus.REJECTED else status, cause=None)
        sentence = review.sentence if review.edited_pair else strip_annotations(pair.target)
        review = replace(review, sentence=sentence, decisions=filter_decided(decisions))
        revision_id = revision.id if revision else 0
        return ReviewUpdate(review, revision_id, revision_id)

    def _create_recorder(self) -> Recorder:
        return Recorder(self._timestamp, self._accept, Counter())

    def _find_problems(self, overlay: PairOverlay, predicate: Difference) -> list[str]:
        """Return why the edits of ``predicate`` and of its arguments would make ``overlay`` invalid."""
        changes = [difference for difference in iter_differences([predicate]) if difference.is_change]
        try:
            for label in (difference.new for difference in changes):
                if label and label != Label() and label.name is not None:
                    check_label_name(label.name)
        except RolecastError as error:
            return [str(error)]
        if self._allow_invalid or not (changes or self._accept):
            return []
        decisions = self._create_recorder().record_differences(overlay.decisions, [predicate])
        edited = overlay._replace(decisions=decisions)
        return find_unconfirmed_problems(overlay, edited, self._comparer.scheme, self._inventory)
