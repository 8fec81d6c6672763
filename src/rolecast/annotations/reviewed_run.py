"""A run with its reviewers' decisions applied: as a corpus, as gold data for the automatic labels, and summarized."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest

from msgspec import Raw, json
from msgspec.structs import replace

from rolecast.annotations.audit import hash_sentence
from rolecast.annotations.corpus_decisions import CorpusDecisions
from rolecast.annotations.edits import LabelScheme
from rolecast.annotations.matching import PairRow
from rolecast.annotations.overlay import PairOverlay, build_reviewed_sentence, overlay_review
from rolecast.annotations.revision_index import RevisionIndex
from rolecast.annotations.role_definitions import RoleDefinitions
from rolecast.annotations.sentence_review import ReviewStatus
from rolecast.annotations.store import DecisionStore
from rolecast.annotations.summary import ReviewSummary, summarize_reviews
from rolecast.errors import InputError
from rolecast.execution.shards import read_shard
from rolecast.formats import Corpus, read_corpus
from rolecast.model import Coverage, Pair, Record, Sentence
from rolecast.runs.directory import RunDirectory
from rolecast.runs.integrity import verify_corpus
from rolecast.utils.progress import log


class _SentenceText(Record, frozen=True):
    """The fields of a stored ``Sentence`` that are needed to match reviews. Decoding skips the rest."""

    id: str
    text: str
    propositions: tuple[Record, ...] = ()


class _PairText(Record, frozen=True):
    source: _SentenceText
    target: _SentenceText


def open_decision_store(run: RunDirectory) -> DecisionStore:
    """Return the decision store of ``run``, without creating its file."""
    return DecisionStore(run.review_path / "decisions.sqlite")


def detect_label_scheme(run: RunDirectory) -> LabelScheme:
    """Return the label scheme of ``run``. A corpus has one scheme, so the first expressed source arguments suffice."""
    argument_lists = (
        [argument for argument in proposition.arguments if argument.expressed]
        for pair in run.pairs()
        for proposition in pair.source.propositions
    )
    arguments = next(filter(None, argument_lists), [])
    has_heads = any(argument.head is not None for argument in arguments)
    has_spans = any(argument.spans for argument in arguments) or not has_heads
    return LabelScheme(run.manifest.target.inventory, has_heads, has_spans)


class ReviewedRun:
    """An iterable of a run's target sentences, with decisions, group decisions and enabled rules applied.

    Args:
        run: The run.
        validated: Include only the labels that a reviewer accepted.
        reviewer: Apply only this reviewer's decisions.
    """

    def __init__(self, run: RunDirectory, *, validated: bool = False, reviewer: str | None = None) -> None:
        self._run, self._validated, self._reviewer = run, validated, reviewer
        self._inventory = run.manifest.target.inventory
        self._shard_starts = [0]
        self._audit_keys: list[tuple[int, int]] = []
        self.revision_index = revision_index = RevisionIndex(open_decision_store(run), lambda _: self._scan_pair_rows())
        self._rules = [] if validated else revision_index.store.read_enabled_rules()
        self._groups = [] if validated else revision_index.store.read_group_decisions()
        reviewers = sorted({review.reviewer for review in revision_index.iter_reviews() if not review.is_empty})
        if stale_count := len(revision_index.get_stale_reviews()):
            message = "Reviewed pairs that have since changed: %s. Their decisions are stored but not applied. See %s."
            log.warning(message, f"{stale_count:,}", "`rolecast review`")
        if validated and not reviewers:
            remedy = "Accept some labels in `rolecast review`, or omit --validated."
            raise InputError(run.path, None, "the run has no validated labels", remedy)
        if reviewer is not None and reviewer not in reviewers:
            cause = f"reviewer {reviewer!r} has no decisions in this run"
            raise InputError(run.path, None, cause, f"Its reviewers are: {', '.join(reviewers) or 'none'}.")

    def __iter__(self) -> Iterator[Sentence]:
        if self._validated:
            validated = (build_reviewed_sentence(overlay, validated=True) for overlay, _ in self._iter_reviewed_pairs())
            return (sentence for sentence in validated if sentence.coverage is not Coverage.NONE)
        if not (self._rules or self._groups or self.revision_index.reviewed_pair_indices):
            return iter(read_corpus(self._run.corpus_path))
        sentences = (self._apply_review(pair_index, pair) for pair_index, pair in enumerate(self._run.pairs()))
        return (sentence for sentence in sentences if sentence.words)

    def iter_gold_and_predicted(self) -> Iterator[tuple[Sentence, Sentence]]:
        """Yield each finished sentence with its validated labels, and with its automatic labels."""
        for overlay, pair in self._iter_reviewed_pairs():
            if overlay.status is not ReviewStatus.OPEN:
                yield replace(build_reviewed_sentence(overlay, validated=True), coverage=Coverage.FULL), pair.target

    def compute_summary(self) -> ReviewSummary:
        """Return the summary of all reviewers' decisions."""
        audit_keys = nsmallest(len(self.revision_index.reviewed_pair_indices), self._audit_keys)
        audit_order = (pair_index for _, pair_index in audit_keys)
        return summarize_reviews(self.revision_index, audit_order, self._read_pairs, self._inventory)

    def build_overlay(self, pair_index: int, pair: Pair, reviewer: str | None = None) -> PairOverlay:
        """Return the labels that an export has for ``pair``, which is at ``pair_index``.

        With ``reviewer``, return those that this reviewer's page shows instead.
        """
        review = self.revision_index.get_review(pair_index, reviewer or self._reviewer)
        return self._corpus_decisions.build_overlay(pair, review, self.revision_index.get_reviews(pair_index))

    @cached_property
    def _corpus_decisions(self) -> CorpusDecisions:
        return CorpusDecisions(
            self._groups, self._rules, detect_label_scheme(self._run), RoleDefinitions.from_run(self._run)
        )

    def _apply_review(self, pair_index: int, pair: Pair) -> Sentence:
        if not (self._rules or self._groups or self.revision_index.get_reviews(pair_index)):
            return pair.target
        return build_reviewed_sentence(self.build_overlay(pair_index, pair))

    def _iter_reviewed_pairs(self) -> Iterator[tuple[PairOverlay, Pair]]:
        pair_indices = self.revision_index.reviewed_pair_indices
        for pair_index, pair in zip(pair_indices, self._read_pairs(pair_indices), strict=True):
            yield (
                overlay_review(pair, self.revision_index.get_review(pair_index, self._reviewer), self._inventory),
                pair,
            )

    def _scan_pair_rows(self) -> Iterator[PairRow]:
        """Yield every pair's row. The same pass records the shard boundaries and the audit keys."""
        for path in self._run.shard_paths:
            shard, start = read_shard(path, _PairText), self._shard_starts[-1]
            self._shard_starts.append(start + len(shard))
            for pair_index, pair in enumerate(shard, start):
                yield PairRow(pair_index, pair.target.id, pair.source.text, pair.target.text)
                if pair.target.propositions:
                    self._audit_keys.append((hash_sentence(pair.target.id, pair.target.text), pair_index))

    def _read_pairs(self, pair_indices: list[int]) -> Iterator[Pair]:
        shards = zip(self._run.shard_paths, self._shard_starts, self._shard_starts[1:], strict=False)
        for path, start, end in shards:
            if offsets := [pair_index - start for pair_index in pair_indices if start <= pair_index < end]:
                shard = read_shard(path, Raw)
                yield from (json.decode(shard[offset], type=Pair) for offset in offsets)


@dataclass(kw_only=True)
class _ReviewedCorpus(Corpus):
    sentences: Iterable[Sentence]

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)


def read_reviewed_corpus(run: RunDirectory, *, validated: bool = False, reviewer: str | None = None) -> Corpus:
    """Return the corpus of ``run`` with decisions and rules applied. The parameters are as for :class:`ReviewedRun`."""
    verify_corpus(run)
    corpus = read_corpus(run.corpus_path)
    sentences = ReviewedRun(run, validated=validated, reviewer=reviewer)
    return _ReviewedCorpus(corpus.path, corpus.format, corpus.header, corpus.sources, sentences=sentences)
