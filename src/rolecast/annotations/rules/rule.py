"""Rules, and their application to the labels that no reviewer has decided."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import field
from msgspec.structs import replace

from rolecast.annotations.edits import LabelScheme, set_label_head
from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.rules.actions import (
    ACTION_DESCRIPTIONS,
    BOUNDARY_ACTIONS,
    EXCEPTION_DESCRIPTIONS,
    FEATURE_TEMPLATES,
    RuleAction,
    find_head_candidates,
    get_boundary_token,
    move_boundary,
)
from rolecast.annotations.rules.features import FEATURE_DESCRIPTIONS, FeatureExtractor, Features
from rolecast.annotations.sentence_review import Decision, Label, ReviewStatus
from rolecast.model import Record, is_core_role

RoleCheck = Callable[[str | None, str], bool]
"""Returns whether a sense allows a role."""


class Rule(Record, frozen=True):
    """An action with its conditions. The store identifies a rule by its JSON text, so the keys and order are fixed."""

    action: RuleAction = field(name="change")
    features: tuple[str, ...] = field(name="traits")
    values: tuple[str, ...]
    """The required value of each of ``features``."""
    result: str | None = ""
    """The new name, or the description of the new head. None makes the rule an exception to more general rules."""

    def __post_init__(self) -> None:
        are_known = FEATURE_DESCRIPTIONS.keys() >= set(self.features)
        if len(self.features) != len(self.values) or not self.features or not are_known:
            raise ValueError(f"a rule requires known features with one value each: got {self.features}, {self.values}")

    def __str__(self) -> str:
        *conditions, last_condition = (
            FEATURE_DESCRIPTIONS[feature].format(value)
            for feature, value in zip(self.features, self.values, strict=True)
        )
        descriptions = EXCEPTION_DESCRIPTIONS if self.result is None else ACTION_DESCRIPTIONS
        action = descriptions[self.action].format(self.result)
        return f"{action} where {', '.join(conditions)}{' and ' * bool(conditions)}{last_condition}."


def iter_unlabelled_tokens(predicate: Decision, extractor: FeatureExtractor) -> Iterator[tuple[int, Features]]:
    """Yield each token near ``predicate`` in the tree that has no automatic role, with its ``extractor`` features."""
    label = predicate.original_label
    arguments = [
        argument.proposed for argument in predicate.arguments if argument.proposed and argument.proposed.tokens
    ]
    labelled_tokens = {
        token for argument in arguments for token in (argument.tokens if argument.head is None else [argument.head])
    }
    core_roles = sorted({argument.name for argument in arguments if argument.name and is_core_role(argument.name)})
    role_features = {
        "lacks": f"only {' and '.join(core_roles)} as numbered roles" if core_roles else "no numbered role"
    }
    for token in () if label.head is None else extractor.get_paths(label.head):
        if token not in labelled_tokens and token not in label.tokens:
            yield token, extractor.extract_token_features(token, label) | role_features


class RuleSet:
    """``rules``, indexed for matching. The labels that they produce conform to ``scheme``."""

    def __init__(self, rules: Iterable[Rule], scheme: LabelScheme) -> None:
        self.rules, self._scheme = list(rules), scheme
        # Keyed by action, then by template (most specific first), then by feature values.
        self._tables: dict[RuleAction, dict[tuple[str, ...], defaultdict[tuple[str | None, ...], list[Rule]]]] = {}
        for rule in sorted(self.rules, key=_get_specificity, reverse=True):
            table = self._tables.setdefault(rule.action, {}).setdefault(rule.features, defaultdict(list))
            table[rule.values].append(rule)

    def apply_rules(self, overlay: PairOverlay, is_role_allowed: RoleCheck = lambda _sense, _role: True) -> PairOverlay:
        """Return ``overlay`` with the rules applied to its open labels. A finished sentence is unchanged.

        Under a changed sense, no rule gives a role for which ``is_role_allowed`` is false.
        """
        if not self.rules or overlay.status is not ReviewStatus.OPEN:
            return overlay
        extractor = FeatureExtractor(overlay.pair.target)
        decisions = tuple(
            self._apply_to_predicate(predicate, extractor, is_role_allowed) for predicate in overlay.decisions
        )
        return overlay._replace(decisions=decisions)

    def _match_rules(self, action: RuleAction, features: Features) -> Iterator[Rule]:
        """Yield the matching rules, most specific first, until an exception matches."""
        for template, table in self._tables.get(action, {}).items():
            for rule in table.get(tuple(map(features.get, template)), ()):
                if rule.result is None:
                    return
                yield rule

    def _apply_to_predicate(
        self, predicate: Decision, extractor: FeatureExtractor, is_role_allowed: RoleCheck
    ) -> Decision:
        original = predicate.original_label
        is_open = predicate.is_automatic and predicate.proposed and original.spans
        if is_open and not any(argument.status is ReviewStatus.ACCEPTED for argument in predicate.arguments):
            features = extractor.extract_label_features(predicate, None)
            if rule := next(self._match_rules(RuleAction.DROP_PREDICATE, features), None):
                return replace(predicate, status=ReviewStatus.DROPPED, rules=(str(rule),))
            if rule := next(self._match_rules(RuleAction.SENSE, features), None):
                predicate = _set_label(predicate, replace(original, name=rule.result), rule)
        if not predicate.is_active:
            return predicate

        def is_applicable(rule: Rule) -> bool:
            return predicate.label.name == original.name or is_role_allowed(predicate.label.name, rule.result or "")

        arguments = list(predicate.arguments)
        for argument_index, argument in enumerate(arguments):
            if argument.is_automatic and argument.proposed:
                changed = self._apply_to_argument(argument, original, extractor, is_applicable)
                siblings = (sibling for sibling in arguments if sibling is not argument)
                if changed.label == argument.label or not _has_position_conflict(changed.label, siblings):
                    arguments[argument_index] = changed
        for token, features in iter_unlabelled_tokens(predicate, extractor) if RuleAction.ADD in self._tables else ():
            if rule := next(filter(is_applicable, self._match_rules(RuleAction.ADD, features)), None):
                label = set_label_head(Label(rule.result), token, extractor.sentence, self._scheme, predicate.label)
                if not _has_position_conflict(label, arguments) and not _is_duplicate_role(label, arguments):
                    arguments.append(Decision(label, rules=(str(rule),)))
        return replace(predicate, arguments=tuple(arguments))

    def _apply_to_argument(
        self, argument: Decision, predicate: Label, extractor: FeatureExtractor, is_applicable: Callable[[Rule], bool]
    ) -> Decision:
        original, features = argument.label, extractor.extract_label_features(argument, predicate)
        if rule := next(self._match_rules(RuleAction.DROP_ARGUMENT, features), None):
            return replace(argument, status=ReviewStatus.DROPPED, rules=(str(rule),))
        if rule := next(filter(is_applicable, self._match_rules(RuleAction.ROLE, features)), None):
            argument = _set_label(argument, replace(original, name=rule.result), rule)
        heads = find_head_candidates(original, extractor) if RuleAction.HEAD in self._tables else {}
        if rule := next((rule for rule in self._match_rules(RuleAction.HEAD, features) if rule.result in heads), None):
            head = heads[rule.result or ""]
            label = set_label_head(argument.label, head, extractor.sentence, self._scheme, predicate)
            argument = argument if label.head == predicate.head else _set_label(argument, label, rule)
        for action in BOUNDARY_ACTIONS:
            if rule := next(self._match_rules(action, features), None):
                token = get_boundary_token(original, action)
                if token not in predicate.tokens:
                    argument = _set_label(argument, move_boundary(argument.label, token, action), rule)
        return argument


def _get_specificity(rule: Rule) -> tuple[int, int, tuple[str, ...], str]:
    """A narrowed rule ranks with the template that its features start with, and above that template's own rules."""
    templates = enumerate(FEATURE_TEMPLATES[rule.action])
    matches = [(len(template), index) for index, template in templates if rule.features[: len(template)] == template]
    return max(matches, default=(0, -1))[1], len(rule.features), rule.values, rule.result or ""


def _set_label(decision: Decision, label: Label, rule: Rule) -> Decision:
    return decision if label == decision.label else replace(decision, label=label, rules=(*decision.rules, str(rule)))


def _has_position_conflict(label: Label, siblings: Iterable[Decision]) -> bool:
    """Return whether an active or decided sibling has the position or the head of ``label``."""
    return any(
        label.position == sibling.label.position or (label.head is not None and label.head == sibling.label.head)
        for sibling in siblings
        if sibling.is_active or sibling.is_stored or sibling.group
    )


def _is_duplicate_role(label: Label, siblings: Iterable[Decision]) -> bool:
    """Return whether an active sibling already expresses the role of ``label``. Only adjuncts may repeat."""
    role = label.name or ""
    is_expressed = any(
        sibling.is_active and sibling.label.tokens and sibling.label.name == role for sibling in siblings
    )
    return is_expressed and not role.startswith(("ARGM", "AM-"))
