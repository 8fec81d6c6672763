"""Rule learning in short steps, so that no request holds the session's lock for long."""

import math
import time
from collections.abc import Callable, Iterable, Iterator

from rolecast.annotations.overlay import PairOverlay
from rolecast.annotations.rules import RuleLearner, TrainingExample
from rolecast.annotations.rules.actions import RuleAction
from rolecast.annotations.rules.examples import extract_examples


class IncrementalRuleLearning:
    """Learns rules from the pairs at ``pair_indices``. ``build_overlay`` returns a pair's decisions, by its index.

    A pair's examples are extracted again only after its decisions change.
    """

    def __init__(self, build_overlay: Callable[[int], PairOverlay], pair_indices: Iterable[int]) -> None:
        self._build_overlay, self._outdated_indices = build_overlay, set(pair_indices)
        self._examples: dict[int, list[tuple[RuleAction, TrainingExample]]] = {}
        self._steps: Iterator[None] = iter(())
        self._is_outdated = True
        self._learner: RuleLearner | None = None

    def invalidate_pairs(self, pair_indices: set[int]) -> None:
        """Note that the reviews of the pairs at ``pair_indices`` have changed."""
        self._outdated_indices |= pair_indices
        self._is_outdated = True

    def advance_learning(self, seconds: float = math.inf, *, resume: bool = False) -> bool:
        """Learn for about ``seconds`` at most, and return whether learning has finished.

        With ``resume``, edits since learning began do not restart it, so other reviewers cannot postpone its end.
        """
        if self._is_outdated and not resume:
            self._steps, self._is_outdated = self._iter_steps(), False
        deadline = time.monotonic() + seconds
        return all(time.monotonic() < deadline for _ in self._steps)

    def get_last_learner(self) -> RuleLearner:
        """Return the learner that finished last, whose rules the page displays. If none has, learn now."""
        if self._learner is None:
            self.advance_learning()
        assert self._learner is not None
        return self._learner

    def _iter_steps(self) -> Iterator[None]:
        for pair_index in list(self._outdated_indices):
            self._examples[pair_index] = list(extract_examples(pair_index, self._build_overlay(pair_index)))
            self._outdated_indices.discard(pair_index)
            yield
        learner = RuleLearner({})
        for pair_index in sorted(self._examples):
            learner.add_examples(self._examples[pair_index])
            yield
        yield from learner.iter_learning_steps()
        for rule in learner.learn_rules():
            learner.collect_evidence(rule)
            yield
        self._learner = learner
