"""The edits that were made to one exported sentence, by a three-way comparison.

    overlay     the run's labels        [the old bike]ARG1, with the head *bike*; an unexpressed ARG2
    exported    as the format has them  bike: A1
    edited      as the file has them    bike: A3

Only a difference between the last two is an edit. It is applied to the first, so the span and the ARG2 remain.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from rolecast.annotations.edits import LabelScheme, set_label_head
from rolecast.annotations.importing.span_fitting import fit_spans
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.remapping import build_token_map, remap_label
from rolecast.annotations.sentence_review import Decision, Label
from rolecast.annotations.validity import normalize_role_name
from rolecast.model import Argument, Coverage, Proposition, Sentence, build_spans, get_token_indices, normalize_role
from rolecast.syntax import find_content_head, find_span_head


class Difference(NamedTuple):
    """What the edited file says about one label."""

    old: Decision | None
    """The run's label, which is inactive if the export lacks it. None for a new label."""
    new: Label | None
    """None if the file lacks the label."""
    arguments: tuple["Difference", ...] = ()
    absence: Literal["format", "partial"] | None = None
    """Why the file lacks a label that it does not delete: its format cannot hold it, or it is marked as partial."""

    @property
    def is_change(self) -> bool:
        return self.new != (self.old.label if self.old and self.old.is_active else None)


class UnmappedLabelError(ValueError):
    """A label's words have no counterpart among the run's tokens."""


class _Node(NamedTuple):
    """A label of a file, on the run's tokens."""

    label: Label
    arguments: tuple["_Node", ...] = ()
    is_complete: bool = True
    """False if the file says that ``arguments`` may lack some."""


def iter_differences(predicates: Sequence[Difference]) -> Iterator[Difference]:
    """Yield ``predicates`` and their arguments, without the container of plain spans."""
    for predicate in predicates:
        if predicate.new != Label():
            yield predicate
        yield from predicate.arguments


def compare_sentences(
    overlay: PairOverlay, exported: Sentence, edited: Sentence, scheme: LabelScheme, roles: Collection[str]
) -> tuple[Difference, ...]:
    """Return a ``Difference`` for every label of ``overlay`` and of ``edited``, whether changed or not.

    ``exported`` is ``overlay`` after a round trip through the file's format. New labels conform to ``scheme``, and
    to the notation of the run's ``roles``. Raises ``UnmappedLabelError`` if a label is on words that the run lacks.
    """
    target = overlay.pair.target
    comparison = _Comparison(target, scheme, roles)
    return comparison.compare_children(overlay.decisions, _build_tree(exported, target), _build_tree(edited, target))


def _build_tree(sentence: Sentence, target: Sentence) -> _Node:
    mapping = None if sentence.words == target.words else build_token_map(sentence, target)

    def locate_label(annotation: Argument | Proposition) -> Label:
        label = Label.from_annotation(annotation)
        if mapping is None:
            return label
        if annotation.characters and sentence.text == target.text:  # It ends inside one of the reader's tokens.
            spans = filter(None, map(target.get_token_span, annotation.characters))
            tokens = get_token_indices(spans)
            if tokens:
                return replace(label, spans=build_spans(tokens), head=None if label.head is None else tokens[0])
        if remapped := remap_label(label, mapping, target):
            return remapped
        raise UnmappedLabelError

    predicates = [
        _Node(
            locate_label(proposition),
            tuple(_Node(locate_label(argument)) for argument in proposition.arguments),
            proposition.arguments_annotated,
        )
        for proposition in sentence.propositions
    ]
    return _Node(Label(), tuple(predicates), sentence.coverage is Coverage.FULL)


class _Comparison(NamedTuple):
    target: Sentence
    scheme: LabelScheme
    roles: Collection[str]

    def compare_children(
        self, decisions: Sequence[Decision], exported: _Node, edited: _Node, predicate: Label | None = None
    ) -> tuple[Difference, ...]:
        """Compare the arguments of ``predicate`` or, if that is None, the predicates of the sentence."""
        old_nodes, new_nodes = exported.arguments, edited.arguments
        if predicate is None and self.scheme.inventory is None:  # A sentence with no plain spans has no container.
            old_nodes, new_nodes = (nodes or (_Node(Label()),) for nodes in (old_nodes, new_nodes))
        active = [decision for decision in decisions if decision.is_active]
        old_labels, active_labels = [node.label for node in old_nodes], [decision.label for decision in active]
        # A format may split a discontinuous label, so several exported labels can belong to one decision.
        decision_indices = self._match_labels(old_labels, active_labels, predicate, is_one_to_one=False)
        old_labels = [old_labels[index] for index in decision_indices]
        matches = self._match_labels(old_labels, [node.label for node in new_nodes], predicate)
        new_indices = {old_index: matches[rank] for rank, old_index in enumerate(decision_indices) if rank in matches}
        records_deletions = edited.is_complete or not exported.is_complete

        differences = []
        for decision_index, decision in enumerate(active):
            old_indices = [index for index in decision_indices if decision_indices[index] == decision_index]
            old_parts = [old_nodes[index] for index in old_indices]
            new_parts = [new_nodes[new_indices[index]] for index in old_indices if index in new_indices]
            if new_parts:
                label = self._apply_edits(decision.label, old_parts, new_parts, predicate)
                arguments = self._compare_arguments(decision, old_parts[0], new_parts[0], label, predicate)
                differences.append(Difference(decision, label, arguments))
            elif old_parts and records_deletions:
                differences.append(Difference(decision, None))
            else:
                arguments = self._compare_arguments(decision, _Node(Label()), _Node(Label()), decision.label, predicate)
                differences.append(
                    Difference(decision, decision.label, arguments, "partial" if old_parts else "format")
                )

        unmatched_old = {node.label for index, node in enumerate(old_nodes) if index not in decision_indices}
        added = [
            node
            for index, node in enumerate(new_nodes)
            if index not in new_indices.values() and (node.label not in unmatched_old or node.label == Label())
        ]
        inactive = [decision for decision in decisions if not decision.is_active and not decision.label.is_unplaced]
        inactive_labels = [decision.label for decision in inactive]
        restored = self._match_labels([node.label for node in added], inactive_labels, predicate, min_score=2)
        for index, node in enumerate(added):
            old = inactive[restored[index]] if index in restored else None
            label = self._complete_label(node.label, predicate)
            if old and self._has_same_position(node.label, old.label):
                label = replace(old.label, name=label.name)
            new_arguments = (Difference(None, self._complete_label(child.label, label)) for child in node.arguments)
            differences.append(Difference(old, label, self._fit_spans(tuple(new_arguments), node, label)))
        omitted = (decision for index, decision in enumerate(inactive) if index not in restored.values())
        return (*differences, *(Difference(decision, None) for decision in omitted))

    def _compare_arguments(
        self, decision: Decision, exported: _Node, edited: _Node, label: Label, predicate: Label | None
    ) -> tuple[Difference, ...]:
        if predicate:
            return ()
        return self._fit_spans(self.compare_children(decision.arguments, exported, edited, label), edited, label)

    def _fit_spans(self, arguments: tuple[Difference, ...], edited: _Node, predicate: Label) -> tuple[Difference, ...]:
        """If the ``edited`` proposition has only heads, the spans of its new ``arguments`` are guesses."""
        if not self.scheme.has_spans or any(node.label.spans for node in edited.arguments):
            return arguments
        labels = [argument.new or Label() for argument in arguments]
        derived_indices = [
            index
            for index, (old, new, *_) in enumerate(arguments)
            if new and new.spans and not (old and old.is_active and old.label.spans == new.spans)
        ]
        fitted = fit_spans(labels, derived_indices, predicate)
        return tuple(entry._replace(new=entry.new and label) for entry, label in zip(arguments, fitted, strict=True))

    def _match_labels(
        self,
        labels: Sequence[Label],
        candidates: Sequence[Label],
        predicate: Label | None,
        *,
        is_one_to_one: bool = True,
        min_score: float = 0.5,
    ) -> dict[int, int]:
        """Map indices of ``labels`` to indices of ``candidates``, the most similar first."""
        scores = (
            (-self._score_similarity(label, candidate, predicate), label_index, candidate_index)
            for label_index, label in enumerate(labels)
            for candidate_index, candidate in enumerate(candidates)
        )
        ranked = sorted(entry for entry in scores if -entry[0] >= min_score)
        matches: dict[int, int] = {}
        for can_share in (False,) if is_one_to_one else (False, True):
            for _, label_index, candidate_index in ranked:
                if label_index not in matches and (can_share or candidate_index not in matches.values()):
                    matches[label_index] = candidate_index
        return matches

    def _score_similarity(self, first: Label, second: Label, predicate: Label | None) -> float:
        """At least 1 for labels that share a word, 2 for the same position, and 0.5 for only the same role."""
        has_same_name = _has_same_name(first, second)
        first_tokens, second_tokens = set(first.tokens), set(second.tokens)
        if not first_tokens and not second_tokens:
            return 3.0 * has_same_name
        if self._has_same_position(first, second):
            return 2.0 + has_same_name
        if first_tokens & second_tokens:
            return 1 + 0.5 * has_same_name + 0.4 * len(first_tokens & second_tokens) / len(first_tokens | second_tokens)
        if predicate and first.head is not None and second.head is not None:
            heads = {find_content_head(self.target, label, predicate.head) for label in (first.head, second.head)}
            if len(heads) == 1:
                return 1 + 0.5 * has_same_name
        return 0.5 * (has_same_name and predicate is not None and self.scheme.inventory is not None)

    @staticmethod
    def _has_same_position(first: Label, second: Label) -> bool:
        """Compare the spans if both labels have them, or else the heads."""
        if first.spans and second.spans:
            return first.tokens == second.tokens
        return first.head == second.head and bool(first.tokens) == bool(second.tokens)

    def _apply_edits(
        self, label: Label, exported: Sequence[_Node], edited: Sequence[_Node], predicate: Label | None
    ) -> Label:
        """Return the run's ``label`` with each field that differs between its ``exported`` and ``edited`` parts."""
        old, new = exported[0].label, edited[0].label
        if not _has_same_name(old, new):
            label = replace(label, name=self._complete_label(new, predicate).name)
        if not (old.tokens and new.tokens):
            has_same_position = replace(old, name=None) == replace(new, name=None)
            return label if has_same_position else replace(self._complete_label(new, predicate), name=label.name)
        old_tokens, new_tokens = (
            {token for node in nodes for token in get_token_indices(node.label.spans)} for nodes in (exported, edited)
        )
        if old_tokens and new_tokens and old_tokens != new_tokens:
            tokens = new_tokens | (set(label.tokens) - old_tokens if old_tokens & new_tokens else set())
            moved = Label(label.name, build_spans(tokens), label.head if label.head in tokens else None)
            label = replace(self._complete_label(moved, predicate), name=label.name)
        if new.head is not None and old.head is not None and new.head != old.head:
            label = set_label_head(label, new.head, self.target, self.scheme, predicate)
        return label

    def _complete_label(self, label: Label, predicate: Label | None) -> Label:
        """Return a file's ``label`` in the run's role notation, and with a head, spans or both as the run has."""
        name = normalize_role_name(label.name, self.roles) if label.name and predicate else label.name
        if not label.tokens:
            return replace(label, name=name)
        head = find_span_head(self.target, label.spans) if label.head is None else label.head
        spans = label.spans if predicate is None or self.scheme.has_spans else ()
        if predicate and not spans:  # A preposition that heads its phrase gets the span of the whole phrase.
            content_head = find_content_head(self.target, head, predicate.head)
            spans = set_label_head(Label(), content_head, self.target, self.scheme, predicate).spans
        return set_label_head(Label(name, spans), head, self.target, self.scheme, predicate)


def _has_same_name(first: Label, second: Label) -> bool:
    return normalize_role(first.name or "") == normalize_role(second.name or "")
