"""The edits of the review page that need more than the pair: the inventory, the run's models or other reviews."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from rolecast.annotations.edit_checks import list_unresolved_labels
from rolecast.annotations.edits import (
    Add,
    Edit,
    LabelEdit,
    LabelScheme,
    NonNegativeInt,
    Rename,
    Reopen,
    apply_label_edit,
)
from rolecast.annotations.matching import is_rewording
from rolecast.annotations.overlay import PairOverlay, overlay_review
from rolecast.annotations.remapping import remap_decisions
from rolecast.annotations.revision_index import RevisionIndex
from rolecast.annotations.role_definitions import RoleDefinitions
from rolecast.annotations.sentence_review import (
    Decision,
    Label,
    ReviewStatus,
    SentenceReview,
    filter_decided,
    iter_decisions,
)
from rolecast.annotations.settlement import settle_dispute
from rolecast.annotations.validity import adapt_arguments, normalize_role_name
from rolecast.errors import RolecastError
from rolecast.model import Pair
from rolecast.review_server.label_table import LabelTable
from rolecast.review_server.pair_edits import project_restored_arguments, replace_translation, toggle_link
from rolecast.runs.directory import RunDirectory
from rolecast.utils.hashing import compute_digest


class ToggleLink(Edit, frozen=True, tag="toggle_link"):
    """Add or remove the alignment link between the tokens ``source`` and ``target``."""

    source: NonNegativeInt
    target: NonNegativeInt


class SetTranslation(Edit, frozen=True, tag="set_translation"):
    text: Annotated[str, Meta(max_length=50_000)]


class SettleDispute(Edit, frozen=True, tag="settle_dispute"):
    """Decide every disputed label of the pair as ``reviewer`` did."""

    reviewer: str


class ResolveStaleReview(Edit, frozen=True, tag="resolve_stale_review"):
    """Apply or dismiss the editing reviewer's decisions on an earlier version of the sentence."""

    review_id: str
    apply_decisions: bool


PairEdit = LabelEdit | ToggleLink | SetTranslation | SettleDispute | ResolveStaleReview


class PairState(NamedTuple):
    """A pair with one reviewer's decisions, the group decisions and the enabled rules applied."""

    pair_index: int
    review: SentenceReview
    pair_overlay: PairOverlay
    revision_id: int
    """0 if the review has never been saved."""
    undo_revision_id: int | None
    """None if there is nothing to undo."""
    peer_revision_id: int
    """The latest revision by any other reviewer, or 0."""

    @property
    def version(self) -> str:
        """The value for optimistic locking, which prevents an edit to a state that its author has not seen."""
        return f"{compute_digest(self.revision_id, self.pair_overlay)}-{self.peer_revision_id}"

    def has_version(self, version: str, edit: Edit) -> bool:
        """Return whether ``edit``, made at ``version``, can apply. Only a settlement depends on the other reviews."""
        part_count = 2 if isinstance(edit, SettleDispute) else 1
        return version.split("-")[:part_count] == self.version.split("-")[:part_count]


@dataclass(frozen=True)
class PairEditor:
    """Computes the review that results from an edit. It saves nothing."""

    run: RunDirectory
    scheme: LabelScheme
    roles: RoleDefinitions
    labels: LabelTable
    revision_index: RevisionIndex

    def apply_edit(self, state: PairState, edit: PairEdit) -> SentenceReview:
        """Return the review in ``state`` after ``edit``."""
        pair = state.pair_overlay.pair
        match edit:
            case ToggleLink(source=source, target=target):
                return _replace_pair(state, toggle_link(self.run, pair, source, target))
            case SetTranslation(text=text):
                return _replace_pair(state, replace_translation(self.run, pair, text))
            case SettleDispute(reviewer=reviewer):
                if (preferred := self.revision_index.get_review(state.pair_index, reviewer)) is None:
                    raise RolecastError(f"{reviewer} has no decisions on this pair.")
                return settle_dispute(state.review, preferred, self.revision_index.get_reviews(state.pair_index))
            case ResolveStaleReview():
                return self._resolve_stale_review(state, edit)
        review = self._edit_labels(state, edit)
        if review.status is ReviewStatus.ACCEPTED:
            overlay = overlay_review(pair, review, self.scheme.inventory)
            is_derived = any(
                decision.status is ReviewStatus.DERIVED for _, decision in iter_decisions(overlay.decisions)
            )
            if is_derived or list_unresolved_labels(overlay):
                return replace(review, status=ReviewStatus.OPEN)
        return review

    def normalize_role(self, name: str, sense: str | None) -> str:
        """Return the role ``name`` of ``sense`` as the corpus or the inventory spells it."""
        roles = self.roles.get_roles(sense) if self.scheme.inventory == "framenet" else None
        known_names = [role.name for role in roles] if roles else self.labels.vocabularies["role"]
        return name if self.scheme.inventory is None else normalize_role_name(name, known_names)

    def _edit_labels(self, state: PairState, edit: LabelEdit) -> SentenceReview:
        overlay, decisions = state.pair_overlay, list(state.pair_overlay.decisions)
        path = (
            (() if edit.predicate_index is None else (edit.predicate_index, 0)) if isinstance(edit, Add) else edit.path
        )
        if path and path[0] < len(decisions):
            predicate = decisions[path[0]]
            if isinstance(edit, Add | Rename) and len(path) == 2:
                edit = replace(edit, name=self.normalize_role(edit.name, predicate.label.name))
            elif isinstance(edit, Rename | Reopen) and len(path) == 1:
                sense = edit.name if isinstance(edit, Rename) else predicate.original_label.name
                decisions[path[0]] = self._adapt_roles(predicate, sense)
        review = apply_label_edit(state.review, overlay._replace(decisions=tuple(decisions)), edit, self.scheme)
        if isinstance(edit, Add) and edit.source_id and not path and self.scheme.inventory:
            *others, restored = review.decisions
            arguments = tuple(
                Decision(Label.from_annotation(argument), ReviewStatus.DERIVED, provenance=argument.provenance)
                for argument in project_restored_arguments(self.run, overlay.pair, edit.source_id, restored.label)
            )
            return replace(review, decisions=(*others, replace(restored, arguments=arguments)))
        if path and (decisions[path[0]].rules or decisions[path[0]].group):
            return self._store_adapted_roles(overlay.pair, review, path[0])
        return review

    def _store_adapted_roles(self, pair: Pair, review: SentenceReview, predicate_index: int) -> SentenceReview:
        """Once a sense from a rule or a group decision is accepted, its roles must not revert to the old sense's."""
        decisions = list(overlay_review(pair, review, self.scheme.inventory).decisions)
        if decisions[predicate_index].status is not ReviewStatus.ACCEPTED:
            return review
        decisions[predicate_index] = self.roles.adapt_predicate(decisions[predicate_index])
        return replace(review, decisions=filter_decided(tuple(decisions)))

    def _adapt_roles(self, predicate: Decision, sense: str | None) -> Decision:
        """Return ``predicate`` with arguments that are valid for its new ``sense``."""
        new_roles = self.roles.get_roles(sense)
        if sense == predicate.label.name or new_roles is None:
            return predicate
        renamed = replace(predicate, label=replace(predicate.label, name=sense))
        return replace(
            predicate, arguments=adapt_arguments(renamed, self.roles.get_roles(predicate.label.name) or (), new_roles)
        )

    def _resolve_stale_review(self, state: PairState, edit: ResolveStaleReview) -> SentenceReview:
        stale_reviews = {
            (review.reviewer, review.review_id, pair_index): review
            for review, pair_index in self.revision_index.get_stale_reviews()
        }
        if (stale := stale_reviews.get((state.review.reviewer, edit.review_id, state.pair_index))) is None:
            raise RolecastError("Only the reviewer who made these decisions can apply or dismiss them.")
        review = replace(state.review, resolved_review_ids=(*state.review.resolved_review_ids, edit.review_id))
        if not edit.apply_decisions:
            return review
        if not is_rewording(pair := state.pair_overlay.pair, stale):
            raise RolecastError("These decisions refer to a pair that was removed from the run. Dismiss them.")
        if review.decisions or review.is_finished:
            raise RolecastError("You already have decisions on the new version of this pair. Undo those first.")
        decisions = remap_decisions(stale.decisions, stale.current_sentence, pair.target, keep_unplaced=True)
        return replace(review, decisions=decisions)


def _replace_pair(state: PairState, edited_pair: Pair) -> SentenceReview:
    decided = filter_decided(state.pair_overlay.decisions)
    remapped = remap_decisions(decided, state.pair_overlay.pair.target, edited_pair.target, keep_unplaced=True)
    return replace(state.review, decisions=remapped, edited_pair=edited_pair, status=ReviewStatus.OPEN, cause=None)
