"""The display data of each label, shared by the HTML and text renderers."""

from collections.abc import Iterable
from typing import NamedTuple

from rolecast.inventory import Inventory
from rolecast.model import Argument, Drop, DropReason, Proposition, Provenance, Sentence, get_label_ids

_STATE_SYMBOLS = {"accepted": "✓", "corrected": "✎", "added": "+", "rejected": "✕", "rule": "§", "dropped": "§"}


class LabelView(NamedTuple):
    """A predicate or an argument, prepared for display."""

    name: str
    """Its sense or role."""
    is_predicate: bool
    label_id: str
    tokens: list[int]
    head: int | None
    text: str
    """Its words, or ``∅`` and the kind of null instantiation if it is unexpressed."""
    description: str | None
    provenance: Provenance | None
    drop_reason: DropReason | None
    state: str | None = None
    """Its review state, set by a reviewer or a rule."""

    @property
    def symbol(self) -> str:
        """The symbol for a dropped label or for its review state, or an empty string."""
        return "✕" if self.drop_reason else _STATE_SYMBOLS.get(self.state or "", "")


def build_label_views(
    sentence: Sentence, drops: Iterable[Drop] = (), inventory: Inventory | None = None
) -> list[list[LabelView]]:
    """Return a list per proposition of ``sentence``: its predicate, if it has one, and then its arguments.

    ``drops`` marks the labels that were not projected, and ``inventory`` supplies descriptions.
    """
    drop_reasons = {drop.source: drop.reason for drop in drops}

    def build_view(label: Argument | Proposition, label_id: str, sense: str | None) -> LabelView:
        role, null_kind = (label.role, label.null_kind) if isinstance(label, Argument) else (None, None)
        return LabelView(
            role or sense or "predicate",
            role is None,
            label_id,
            label.tokens,
            label.head,
            sentence.label_text(label) or f"∅ {null_kind or ''}".strip(),
            inventory.describe(sense, role) if inventory and sense else None,
            label.provenance,
            drop_reasons.get(label_id),
        )

    groups = []
    for proposition, label_ids in zip(sentence.propositions, get_label_ids(sentence), strict=True):
        sense = proposition.sense
        views = [build_view(proposition, label_ids.proposition, sense)] if proposition.predicate or sense else []
        for argument, argument_id in zip(proposition.arguments, label_ids.arguments, strict=True):
            views.append(build_view(argument, argument_id, sense))
        if views:
            groups.append(views)
    return groups


def find_dropped_labels(groups: list[list[LabelView]]) -> list[tuple[LabelView, LabelView | None]]:
    """Return each dropped label in ``groups`` (see :func:`build_label_views`), with its predicate if an argument.

    Labels that were dropped only because their predicate was dropped or their pair was skipped are omitted.
    """
    return [
        (view, views[0] if views[0].is_predicate and view is not views[0] else None)
        for views in groups
        for view in views
        if view.drop_reason not in (None, DropReason.PREDICATE_DROPPED, DropReason.PAIR_SKIPPED)
    ]
