"""The training examples that decided labels provide for each action of a rule."""

from collections.abc import Iterator
from typing import NamedTuple

from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.rules.actions import BOUNDARY_ACTIONS, RuleAction, find_head_candidates, get_boundary_token
from rolecast.annotations.rules.features import FeatureExtractor, Features
from rolecast.annotations.rules.rule import iter_unlabelled_tokens
from rolecast.annotations.sentence_review import Decision, Label, ReviewStatus

NO_CHANGE = None


class TrainingExample(NamedTuple):
    """A decided label, as an example for one action."""

    pair_index: int
    predicted: Label
    expected: Label | None
    features: Features
    correct_results: frozenset[str | None]
    """The rule results that agree with the reviewer."""
    possible_results: frozenset[str] | None = None
    """The rule results that are applicable to this label, or None if all are."""

    def is_applicable(self, result: str | None) -> bool:
        """Return whether a rule with ``result`` can apply to this example."""
        return self.possible_results is None or result is NO_CHANGE or result in self.possible_results


def extract_examples(pair_index: int, overlay: PairOverlay) -> Iterator[tuple[RuleAction, TrainingExample]]:
    """Yield the examples in the decisions of ``overlay``, the pair at ``pair_index``, each with its action."""
    if overlay.status is ReviewStatus.REJECTED:
        return
    extractor = FeatureExtractor(overlay.pair.target)
    for predicate in overlay.decisions:
        predicted = predicate.proposed
        if predicted and predicted.spans and predicate.is_decided:
            expected = predicate.label if predicate.is_active else None
            features = extractor.extract_label_features(predicate, None)
            example = TrainingExample(pair_index, predicted, expected, features, _get_binary_results(expected is None))
            yield RuleAction.DROP_PREDICATE, example
            if expected:
                yield RuleAction.SENSE, example._replace(correct_results=_get_name_results(predicted, expected))
        if not predicted or not predicate.is_active:
            continue
        added_labels = [
            argument.label
            for argument in predicate.arguments
            if argument.status is ReviewStatus.ACCEPTED and not argument.proposed
        ]
        for argument in predicate.arguments:
            if argument.proposed and argument.is_decided:
                expected = argument.label if argument.is_active else _pop_replacement(argument.label, added_labels)
                features = extractor.extract_label_features(argument, predicted)
                example = TrainingExample(pair_index, argument.proposed, expected, features, frozenset())
                yield from _derive_argument_examples(example, extractor)
        # Only in an accepted sentence is an unlabelled token known to have no role.
        if overlay.status is ReviewStatus.ACCEPTED:
            for example in _extract_addition_examples(pair_index, predicate, added_labels, extractor):
                yield RuleAction.ADD, example


def _extract_addition_examples(
    pair_index: int, predicate: Decision, added_labels: list[Label], extractor: FeatureExtractor
) -> Iterator[TrainingExample]:
    labels_by_head = {extractor.find_head(label): label for label in added_labels}
    existing_heads = {
        argument.label.head for argument in predicate.arguments if argument.proposed and argument.is_active
    }
    for token, features in iter_unlabelled_tokens(predicate, extractor):
        if token not in existing_heads:
            expected = labels_by_head.get(token)
            correct_results = frozenset([expected.name if expected else NO_CHANGE])
            yield TrainingExample(pair_index, Label(head=token), expected, features, correct_results)


def _derive_argument_examples(
    example: TrainingExample, extractor: FeatureExtractor
) -> Iterator[tuple[RuleAction, TrainingExample]]:
    """Yield a copy of ``example`` with the correct results for each action that applies to an existing argument."""
    predicted, expected = example.predicted, example.expected
    yield RuleAction.DROP_ARGUMENT, example._replace(correct_results=_get_binary_results(expected is None))
    if expected is None:
        return
    yield RuleAction.ROLE, example._replace(correct_results=_get_name_results(predicted, expected))
    if predicted.head is not None:
        candidates = find_head_candidates(predicted, extractor)
        heads = [(NO_CHANGE, predicted.head), *candidates.items()]
        correct_results = frozenset(result for result, token in heads if token == expected.head)
        yield RuleAction.HEAD, example._replace(correct_results=correct_results, possible_results=frozenset(candidates))
    if predicted.spans and set(predicted.tokens) & set(expected.tokens):
        for action in BOUNDARY_ACTIONS:
            token = get_boundary_token(predicted, action)
            is_changed = (token in expected.tokens) != (token in predicted.tokens)
            yield action, example._replace(correct_results=_get_binary_results(is_changed))


def _pop_replacement(rejected: Label, added_labels: list[Label]) -> Label | None:
    """Remove and return the label in ``added_labels`` that replaces ``rejected``. That counts as one correction."""

    def score_similarity(label: Label) -> int:
        return 2 * bool(set(rejected.tokens) & set(label.tokens)) + (rejected.name == label.name)

    replacement = max(added_labels, key=score_similarity, default=None)
    if replacement is None or not score_similarity(replacement):
        return None
    added_labels.remove(replacement)
    return replacement


def _get_binary_results(is_changed: bool) -> frozenset[str | None]:
    return frozenset(["" if is_changed else NO_CHANGE])


def _get_name_results(predicted: Label, expected: Label) -> frozenset[str | None]:
    return frozenset([expected.name, NO_CHANGE] if predicted.name == expected.name else [expected.name])
