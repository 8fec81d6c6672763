"""Learning rules from decided labels.

Each action is learned independently, from general feature templates to specific ones. A candidate is first narrowed to
what its supporting corrections have in common, so corrections of one verb yield a rule for that verb. It is proposed if
most of the decisions that it covers support it, accepted labels included, and it predicts more of them correctly than
the preceding rules did.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, count
from operator import not_
from typing import Any, NamedTuple

from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.rules.actions import (
    FEATURE_TEMPLATES,
    NARROWING_FEATURES,
    RuleAction,
)
from rolecast.annotations.rules.examples import NO_CHANGE, TrainingExample, extract_examples
from rolecast.annotations.rules.rule import Rule

_MIN_PRECISION = defaultdict(lambda: 0.5, {RuleAction.DROP_PREDICATE: 0.65, RuleAction.DROP_ARGUMENT: 0.65})
"""Over the decisions that a rule covers, smoothed with one counterexample. Dropping a label needs more evidence."""
_MIN_GAIN = 2
_SINGLE_EXAMPLE_TEMPLATE = ("predicate", "sense")
"""One correction suffices for this template, because a lemma nearly always receives the same wrong sense again."""
_MAX_CANDIDATE_RESULTS = 3
_MIN_LEMMA_COUNT = 3
"""A rule for all predicates needs corrections of this many different ones."""


class Evidence(NamedTuple):
    supporting_examples: list[TrainingExample]
    counterexamples: list[TrainingExample]


class RuleLearner:
    """Learns rules from the decisions in ``overlays``, which are keyed by pair index."""

    def __init__(self, overlays: Mapping[int, PairOverlay]) -> None:
        self._examples: dict[RuleAction, list[TrainingExample]] = {action: [] for action in RuleAction}
        self._columns: dict[tuple[RuleAction, str], list[str | None]] = {}
        self._evidence: dict[Rule, Evidence] = {}
        self._rules: list[Rule] | None = None
        for pair_index, overlay in overlays.items():
            self.add_examples(extract_examples(pair_index, overlay))

    def add_examples(self, examples: Iterable[tuple[RuleAction, TrainingExample]]) -> None:
        """Add ``examples``, from :func:`extract_examples`. This must precede learning."""
        for action, example in examples:
            self._examples[action].append(example)

    def iter_learning_steps(self) -> Iterator[None]:
        """Learn the rules, and yield after each short step so that the caller can pause."""
        rules = []
        for action in RuleAction:
            for rule in self._learn_action_rules(action):
                if rule:
                    rules.append(rule)
                yield
        self._rules = list(dict.fromkeys(rules))

    def learn_rules(self) -> list[Rule]:
        """Return the rules that the decisions support."""
        if self._rules is None:
            deque(self.iter_learning_steps(), maxlen=0)
        return self._rules or []

    def collect_evidence(self, rule: Rule) -> Evidence:
        """Return the corrections that ``rule`` reproduces, and the decisions that contradict it."""
        if rule in self._evidence:
            return self._evidence[rule]
        evidence = self._evidence[rule] = Evidence([], [])
        for index in self._select_examples(rule):
            example = self._examples[rule.action][index]
            is_correct = rule.result in example.correct_results
            if example.is_applicable(rule.result) and not is_correct:
                evidence.counterexamples.append(example)
            elif is_correct and (rule.result is NO_CHANGE or NO_CHANGE not in example.correct_results):
                evidence.supporting_examples.append(example)
        return evidence

    def _select_examples(self, rule: Rule) -> list[int]:
        """Return the indices of the examples that meet the conditions of ``rule``."""
        keys = self._iter_feature_values(rule.action, rule.features)
        return list(compress(count(), map(rule.values.__eq__, keys)))

    def _iter_feature_values(self, action: RuleAction, template: tuple[str, ...]) -> Iterator[tuple[Any, ...]]:
        """Yield the values for ``template`` of each example for ``action``, with None for a missing feature."""
        for feature in template:
            if (action, feature) not in self._columns:
                self._columns[action, feature] = [example.features.get(feature) for example in self._examples[action]]
        return zip(*(self._columns[action, feature] for feature in template), strict=True)

    def _group_examples(
        self, action: RuleAction, template: tuple[str, ...], is_correct: list[bool], min_error_count: int
    ) -> dict[tuple[str, ...], list[int]]:
        """Return the indices of the examples for ``action``, grouped by their values for ``template``.

        A group is omitted unless ``is_correct`` is false for ``min_error_count`` of its examples.
        """
        error_counts = Counter(compress(self._iter_feature_values(action, template), map(not_, is_correct)))
        keys = {key for key, error_count in error_counts.items() if error_count >= min_error_count and None not in key}
        groups = defaultdict(list)
        for index, key in enumerate(self._iter_feature_values(action, template) if keys else ()):
            if key in keys:
                groups[key].append(index)
        return groups

    def _learn_action_rules(self, action: RuleAction) -> Iterator[Rule | None]:
        """Yield the rules for ``action``, and None after each template."""
        examples = self._examples[action]
        is_correct = [NO_CHANGE in example.correct_results for example in examples]
        for template in FEATURE_TEMPLATES[action] if not all(is_correct) else ():
            min_gain = 1 if action is RuleAction.SENSE and template == _SINGLE_EXAMPLE_TEMPLATE else _MIN_GAIN
            for values, indices in self._group_examples(action, template, is_correct, min_gain).items():
                for result in _rank_results(examples[index] for index in indices if not is_correct[index]):
                    fixed = [
                        examples[index]
                        for index in indices
                        if not is_correct[index] and result in examples[index].correct_results
                    ]
                    if len(fixed) < min_gain or not (
                        rule := _narrow_rule(Rule(action, template, values, result), fixed)
                    ):
                        continue
                    outcomes = {
                        index: result in examples[index].correct_results
                        for index in indices
                        if examples[index].is_applicable(result) and _has_features(examples[index], rule)
                    }
                    gain = sum(outcome - is_correct[index] for index, outcome in outcomes.items())
                    if gain >= min_gain and sum(outcomes.values()) >= _MIN_PRECISION[action] * (len(outcomes) + 1):
                        yield rule
                        for index, outcome in outcomes.items():
                            is_correct[index] = outcome
            yield None


def _has_features(example: TrainingExample, rule: Rule) -> bool:
    return tuple(map(example.features.get, rule.features)) == rule.values


def _narrow_rule(rule: Rule, examples: list[TrainingExample]) -> Rule | None:
    """Add the conditions that all of the supporting ``examples`` share. Return None if the rule remains too general."""
    conditions = dict(zip(rule.features, rule.values, strict=True))
    for feature in NARROWING_FEATURES[rule.action]:
        value, *other_values = {example.features.get(feature) for example in examples}
        if value is not None and not other_values:
            conditions[feature] = value
    lemmas = {example.features.get("predicate") for example in examples}
    if "predicate" not in conditions and None not in lemmas and len(lemmas) < _MIN_LEMMA_COUNT:
        return None
    return Rule(rule.action, tuple(conditions), tuple(conditions.values()), rule.result)


def _rank_results(examples: Iterable[TrainingExample]) -> list[str | None]:
    """Return the rule results that would correct the most ``examples``, best first."""
    counts = Counter(result for example in examples for result in example.correct_results)
    ranked = sorted(counts, key=lambda result: (-counts[result], result is not None, result or ""))
    return ranked[:_MAX_CANDIDATE_RESULTS]
