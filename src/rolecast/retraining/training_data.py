"""A run's decisions as training data, and the labels that they protect from relabelling."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from rolecast.annotations.importing.timestamps import get_import_timestamp
from rolecast.annotations.overlay import PairOverlay, build_reviewed_sentence, overlay_review
from rolecast.annotations.reviewed_run import ReviewedRun
from rolecast.annotations.sentence_review import ReviewStatus, SentenceReview, iter_decisions
from rolecast.execution.shards import read_shard
from rolecast.labellers.corpus import VALIDATED
from rolecast.model import Argument, Coverage, Pair, Proposition, Record, Sentence
from rolecast.retraining.cross_validation import ReviewedSentence
from rolecast.retraining.judgements import Judgements, find_key_token
from rolecast.runs.directory import RunDirectory
from rolecast.runs.retraining import get_shard_paths, read_label_versions

_MIN_CONFIRMATION_SHARE = 0.2
"""A reviewer who accepts a smaller share of labels unchanged records only errors, and so approves by omission."""
_MAX_SENTENCES_PER_GROUP = 3

_Origin = tuple[str, str | None]
"""A reviewer, and the timestamp of an import, or None for the review page."""


class ProtectedLabels(Record, frozen=True):
    """The part of one pair's current labels that decisions refer to."""

    offset: int
    """The pair's index in its shard."""
    is_whole: bool = False
    anchors: tuple[int, ...] = ()
    """The predicates that stay, with their arguments."""
    sense_anchors: tuple[int, ...] = ()
    """The predicates that stay, while their arguments may change."""


class TrainingData(NamedTuple):
    reviewed: list[ReviewedSentence]
    group_sentences: list[Sentence]
    """A sample of the instances of each group decision, with the decided predicate as gold."""
    protected: list[list[ProtectedLabels]]
    """A list for each shard."""


def collect_training_data(run: RunDirectory) -> TrainingData:
    """Return what the decisions and group decisions of ``run`` teach. Rules only restate decisions, so are omitted."""
    reviewed_run, inventory = ReviewedRun(run), run.manifest.target.inventory
    revisions, data = reviewed_run.revision_index, TrainingData([], [], [])
    has_groups = bool(revisions.store.read_group_decisions())
    implicit_origins = _find_implicit_origins(revisions.iter_reviews())
    group_counts: Counter[str] = Counter()
    start = 0
    for path, transfer_path in zip(run.shard_paths, get_shard_paths(run, read_label_versions(run)[0]), strict=True):
        pairs, protected = read_shard(path, Pair), []
        transfer_pairs = pairs if path.name == transfer_path.name else read_shard(transfer_path, Pair)
        for offset, pair in enumerate(pairs):
            reviews = revisions.get_reviews(start + offset)
            if not (reviews or has_groups):
                continue
            exported = reviewed_run.build_overlay(start + offset, pair)
            is_whole = any(_is_exhaustive(review, implicit_origins) for review in reviews)
            if entry := _find_protected_labels(offset, exported, is_whole=is_whole):
                protected.append(entry)
            if not reviews:
                data.group_sentences.extend(_sample_group_instances(exported, group_counts))
            elif (merged := revisions.get_review(start + offset)) and merged.status is not ReviewStatus.REJECTED:
                # The reviewer saw the effect of rules and groups. A disputed label is neither right nor wrong.
                is_exhaustive = is_whole and (merged.is_finished or len(reviews) == 1)
                overlay = exported if is_exhaustive else overlay_review(pair, merged, inventory)
                judgements = Judgements(overlay, is_exhaustive=is_exhaustive)
                if judgements.senses or is_exhaustive:
                    automatic = overlay.pair if merged.edited_pair else transfer_pairs[offset]
                    data.reviewed.append(ReviewedSentence(automatic, judgements, _build_sentence(overlay, judgements)))
        data.protected.append(protected)
        start += len(pairs)
    return data


def _find_implicit_origins(reviews: Iterable[SentenceReview]) -> set[_Origin]:
    """If only the decisions of these origins counted, the automatic labels would seem to be always wrong."""
    confirmations: defaultdict[_Origin, list[bool]] = defaultdict(list)
    for review in reviews:
        for _, decision in () if review.is_finished else iter_decisions(review.decisions):
            is_confirmed = decision.display_status == "accepted"
            # A predicate is accepted together with any of its arguments, so that is no confirmation of its own.
            if decision.is_decided and not (is_confirmed and decision.arguments):
                confirmations[review.reviewer, get_import_timestamp(decision)].append(is_confirmed)
    return {origin for origin, flags in confirmations.items() if sum(flags) < _MIN_CONFIRMATION_SHARE * len(flags)}


def _is_exhaustive(review: SentenceReview, implicit_origins: set[_Origin]) -> bool:
    """Whether the reviewer checked the whole sentence."""
    decided = (decision for _, decision in iter_decisions(review.decisions) if decision.is_decided)
    origins = {(review.reviewer, get_import_timestamp(decision)) for decision in decided}
    return review.is_finished or not origins.isdisjoint(implicit_origins)


def _find_protected_labels(offset: int, overlay: PairOverlay, *, is_whole: bool) -> ProtectedLabels | None:
    anchors, sense_anchors = [], []
    for predicate in overlay.decisions:
        if (anchor := predicate.original_label.head) is not None:
            is_decided = any(label.is_stored or label.is_locked or label.group for label in predicate.arguments)
            # A group decision maps the roles of the automatic sense to those of its own.
            if is_decided or (predicate.label != predicate.proposed and (predicate.is_stored or predicate.group)):
                anchors.append(anchor)
            elif predicate.is_stored or predicate.is_locked or predicate.group:
                sense_anchors.append(anchor)
    if is_whole or anchors or sense_anchors:
        return ProtectedLabels(offset, is_whole, tuple(anchors), tuple(sense_anchors))
    return None


def _build_sentence(overlay: PairOverlay, judgements: Judgements) -> Sentence:
    def normalize_head(argument: Argument, anchor: int) -> Argument:
        if not argument.expressed or (head := find_key_token(overlay.pair.target, argument, anchor)) in argument.tokens:
            return argument
        return replace(argument, head=head, spans=())

    def mark_complete(proposition: Proposition) -> Proposition:
        arguments = tuple(normalize_head(argument, proposition.require_anchor()) for argument in proposition.arguments)
        proposition = replace(proposition, arguments=arguments)
        if proposition.anchor not in judgements.complete_anchors:
            return proposition
        arguments = tuple(replace(argument, provenance=VALIDATED) for argument in proposition.arguments)
        return replace(proposition, arguments=arguments, arguments_annotated=True, provenance=VALIDATED)

    sentence = build_reviewed_sentence(overlay)
    coverage = Coverage.FULL if judgements.is_exhaustive else sentence.coverage
    return replace(sentence, propositions=tuple(map(mark_complete, sentence.propositions)), coverage=coverage)


def _sample_group_instances(overlay: PairOverlay, counts: Counter[str]) -> list[Sentence]:
    """Return the sentence of ``overlay`` if a group that covers it is still below its quota in ``counts``."""
    groups = {decision.group for _, decision in iter_decisions(overlay.decisions) if decision.group}
    if all(counts[group] >= _MAX_SENTENCES_PER_GROUP for group in groups):
        return []
    counts.update(groups)
    decided_anchors = {
        predicate.label.head
        for predicate in overlay.decisions
        if predicate.group or any(argument.group for argument in predicate.arguments)
    }
    sentence = build_reviewed_sentence(overlay)
    propositions = (
        replace(proposition, provenance=VALIDATED) if proposition.anchor in decided_anchors else proposition
        for proposition in sentence.propositions
    )
    return [replace(sentence, propositions=tuple(propositions))]
