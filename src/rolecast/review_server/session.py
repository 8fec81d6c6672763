"""A run that is open for review: its search index, decisions and rules, and the operations that change them."""

from msgspec.structs import replace

from rolecast.annotations.agreement import is_disputed
from rolecast.annotations.audit import PrecisionEstimate
from rolecast.annotations.corpus_decisions import CorpusDecisions
from rolecast.annotations.edit_checks import list_unresolved_labels
from rolecast.annotations.edits import Edit, LabelEdit
from rolecast.annotations.overlay import PairOverlay, overlay_review
from rolecast.annotations.reviewed_run import open_decision_store
from rolecast.annotations.revision_index import RevisionIndex
from rolecast.annotations.role_definitions import RoleDefinitions, load_review_inventory, save_review_inventory
from rolecast.annotations.rules import Rule, RuleLearner, RuleSet
from rolecast.annotations.sentence_review import SentenceReview
from rolecast.annotations.store import ConflictError
from rolecast.annotations.summary import ReviewSummary, compute_audit, summarize_reviews
from rolecast.annotations.validity import ConfirmationRequiredError, find_unconfirmed_problems
from rolecast.errors import RolecastError
from rolecast.inventory import load_inventory
from rolecast.model import Pair
from rolecast.review_server.editor import PairEdit, PairEditor, PairState, SettleDispute
from rolecast.review_server.history import describe_edit, find_redo_review
from rolecast.review_server.index import SearchIndex
from rolecast.review_server.progress import GroupCoverage, ProgressTracker
from rolecast.review_server.rule_learning import IncrementalRuleLearning
from rolecast.runs.directory import RunDirectory


class Undo(Edit, frozen=True, tag="undo"):
    pass


class Redo(Edit, frozen=True, tag="redo"):
    pass


AnyEdit = PairEdit | Undo | Redo


class ReviewSession:
    """An open review. It is not thread-safe.

    Args:
        run: The run to review.
        inventory: The name or path of the inventory that describes senses and roles. Later sessions and exports use
            it too. Defaults to the run's, if any.
        workers: The number of processes that build the search index.
    """

    def __init__(self, run: RunDirectory, inventory: str | None = None, workers: int | None = None) -> None:
        self.inventory = load_inventory(inventory) if inventory else load_review_inventory(run)
        if self.inventory and self.inventory.name != (expected := run.manifest.target.inventory):
            raise RolecastError(
                f"The inventory is {self.inventory.name}, but the run's labels use {expected or 'no inventory'}."
                " Change or omit --inventory."
            )
        if inventory and self.inventory:
            save_review_inventory(run, self.inventory)
        self.run = run
        self.index = SearchIndex(run, workers)
        self.scheme = self.index.scheme
        self.revision_index = RevisionIndex(open_decision_store(run), self.index.find_pair_rows)
        self.roles = RoleDefinitions(self.scheme.inventory, lambda: self.inventory, self.index.labels.get_role_counts)
        self.editor = PairEditor(run, self.scheme, self.roles, self.index.labels, self.revision_index)
        self.progress = ProgressTracker(self.index, self.revision_index)
        self.coverage = GroupCoverage(self.index.labels, self.roles)
        self.corpus_decisions = CorpusDecisions((), (), self.scheme, self.roles)
        self._corpus_version = 0, 0
        self.rule_learning = IncrementalRuleLearning(
            self.build_merged_overlay, self.revision_index.reviewed_pair_indices
        )
        self.load_changes()

    @property
    def enabled_rule_set(self) -> RuleSet:
        return self.corpus_decisions.rule_set

    def load_changes(self) -> None:
        """Load the decisions and rule states that this or another process has saved."""
        if changed_indices := self.revision_index.load_new_revisions():
            self.rule_learning.invalidate_pairs(changed_indices)
            self.progress.invalidate_pairs(changed_indices)
        store = self.revision_index.store
        if (version := (store.read_rules_version(), store.read_groups_version())) != self._corpus_version:
            self._corpus_version = version
            self.corpus_decisions = CorpusDecisions(
                store.read_group_decisions(), store.read_enabled_rules(), self.scheme, self.roles
            )
            self.coverage.update_groups(self.corpus_decisions.groups)

    def get_pairs(self, pair_indices: list[int]) -> list[Pair]:
        """Return the pairs at ``pair_indices``, with their automatic labels."""
        return list(map(self.index.read_pair, pair_indices))

    def build_merged_overlay(self, pair_index: int) -> PairOverlay:
        """Return the pair at ``pair_index`` with all undisputed decisions and no rules applied."""
        review = self.revision_index.get_review(pair_index)
        return overlay_review(self.index.read_pair(pair_index), review, self.scheme.inventory)

    def build_overlay(self, pair_index: int, reviewer: str | None = None, rules: RuleSet | None = None) -> PairOverlay:
        """Return the pair at ``pair_index`` as ``reviewer`` sees it, or by default as it is exported.

        ``rules`` replace the enabled rules.
        """
        pair, reviews = self.index.read_pair(pair_index), self.revision_index.get_reviews(pair_index)
        review = self.revision_index.get_review(pair_index, reviewer)
        return self.corpus_decisions.build_overlay(pair, review, reviews, rules)

    def get_rule_learner(self) -> RuleLearner:
        """Return the rule learner for the current decisions."""
        self.rule_learning.advance_learning()
        return self.rule_learning.get_last_learner()

    def set_rules_enabled(self, rules: list[Rule], enabled: bool, reviewer: str) -> None:
        """Enable ``rules``, or disable them if ``enabled`` is false, under the name ``reviewer``."""
        self.revision_index.store.save_rule_states(rules, enabled, reviewer)
        self.load_changes()

    def compute_summary(self) -> ReviewSummary:
        """Return the summary of all reviewers' decisions."""
        audit_order = self.index.iter_audit_order()
        return summarize_reviews(self.revision_index, audit_order, self.get_pairs, self.scheme.inventory)

    def compute_audit(self) -> PrecisionEstimate | None:
        """Return the audit's estimate of precision, if it has begun."""
        return compute_audit(self.revision_index, self.index.iter_audit_order(), self.get_pairs, self.scheme.inventory)

    def get_pair_state(self, pair_index: int, reviewer: str) -> PairState:
        """Return the state of the pair at ``pair_index`` for ``reviewer``."""
        overlay, revision_index = self.build_overlay(pair_index, reviewer), self.revision_index
        revisions = dict(revision_index.get_revisions(pair_index))
        revision = revisions.pop(reviewer, None)
        peer_revision_id = max((peer_revision.id for peer_revision in revisions.values()), default=0)
        if revision is None:
            review = revision_index.create_review(reviewer, self.index.read_pair(pair_index))
            return PairState(pair_index, review, overlay, 0, None, peer_revision_id)
        can_undo = revision.undo_revision_id or not revision.review.is_empty
        undo_revision_id = revision.undo_revision_id if can_undo else None
        return PairState(pair_index, revision.review, overlay, revision.id, undo_revision_id, peer_revision_id)

    def get_visible_reviews(self, state: PairState, adjudicating: bool) -> list[SentenceReview]:
        """Return the other reviews that the reviewer in ``state`` is shown: a settlement, or the sides of a dispute.

        Unless the reviewer is ``adjudicating``, none is shown before the pair is finished, since that would bias them.
        """
        review, reviews = state.review, self.revision_index.get_effective_reviews(state.pair_index)
        peer_reviews = [peer for peer in reviews if peer.reviewer != review.reviewer]
        if not review.is_empty and len(peer_reviews) == len(reviews):
            return peer_reviews  # One of them has settled this review.
        if adjudicating:
            return peer_reviews if is_disputed(reviews) else []
        is_informed = review.is_finished or review.independent_review is not None
        return [peer for peer in peer_reviews if is_informed and is_disputed([peer, review])]

    def submit_edit(
        self,
        pair_index: int,
        reviewer: str,
        version: str,
        edit: AnyEdit,
        *,
        require_valid: bool = False,
        adjudicating: bool = False,
    ) -> str | None:
        """Apply and save an edit, and return a message for the reviewer, if any.

        Args:
            pair_index: The pair to edit.
            reviewer: The name to save the edit under.
            version: That of the state that the edit refers to. Raises ``ConflictError`` unless it is current.
            edit: The edit.
            require_valid: Raise ``ConfirmationRequiredError`` instead of validating an invalid label.
            adjudicating: Whether the reviewer is shown the pair's disputes.
        """
        state = self.get_pair_state(pair_index, reviewer)
        if not state.has_version(version, edit):
            raise ConflictError
        pair, inventory, undo_revision_id = self.index.read_pair(pair_index), self.scheme.inventory, state.revision_id
        message: str | None
        if isinstance(edit, Undo):
            review, undo_revision_id = self._undo_edit(state)
            message = f"Undone: {describe_edit(pair, review, state.review, inventory)}."
        elif isinstance(edit, Redo):
            if (redone := find_redo_review(self.revision_index.store.read_history(state.review))) is None:
                raise RolecastError("There is nothing to redo in this pair.")
            review, message = redone, f"Redone: {describe_edit(pair, state.review, redone, inventory)}."
        else:
            review = self.editor.apply_edit(state, edit)
            message = self._check_edit(state, review, require_valid and isinstance(edit, LabelEdit))
            is_informed = isinstance(edit, SettleDispute) or self.get_visible_reviews(state, adjudicating)
            if is_informed and review.independent_review is None:
                review = replace(review, independent_review=state.review)
        store = self.revision_index.store
        store.save_review(review, base_revision_id=state.revision_id, undo_revision_id=undo_revision_id)
        self.load_changes()
        return message

    def _check_edit(self, state: PairState, review: SentenceReview, require_valid: bool) -> str | None:
        """Return a message that names the labels that the edit to ``review`` leaves unresolved, if any."""
        before, reviews = state.pair_overlay, [review, *self.revision_index.get_reviews(state.pair_index)]
        reviews = [peer for peer in reviews if peer is not state.review]
        after = self.corpus_decisions.build_overlay(self.index.read_pair(state.pair_index), review, reviews)
        if require_valid and (messages := find_unconfirmed_problems(before, after, self.scheme, self.inventory)):
            raise ConfirmationRequiredError("\n".join(messages))
        unresolved = list_unresolved_labels(after)
        if len(unresolved) > len(list_unresolved_labels(before)):
            return f"To resolve: {', '.join(unresolved)}."
        return None

    def _undo_edit(self, state: PairState) -> tuple[SentenceReview, int]:
        """Return the previous review, and the revision that a further undo restores."""
        if state.undo_revision_id is None:
            raise RolecastError("There is nothing to undo in this pair.")
        if previous := self.revision_index.store.read_revision(state.undo_revision_id):
            return previous.review, previous.undo_revision_id
        empty_review = SentenceReview.create_empty(state.review.reviewer, self.index.read_pair(state.pair_index))
        return replace(empty_review, review_id=state.review.review_id), 0
