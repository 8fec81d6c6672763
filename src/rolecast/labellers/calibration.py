"""Confidence calibration: of the labels with confidence 0.9, 90% should be correct."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rolecast.labellers.corpus import find_argument_content_head
from rolecast.model import Coverage, Proposition, Record, Sentence, get_confidence

_MIN_OUTCOMES_PER_CLASS = 20
Outcomes = list[tuple[float, bool]]
"""Each label's confidence, and whether the label is correct."""


class Calibration(Record, frozen=True):
    """Platt scaling: an affine function of the log-odds."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, probabilities: ArrayLike) -> list[float]:
        """Return the calibrated confidences of raw ``probabilities``, rounded to four decimals."""
        calibrated = 1 / (1 + np.exp(-(self.slope * _to_log_odds(probabilities) + self.intercept)))
        return list(calibrated.round(4).tolist())


def _to_log_odds(probabilities: ArrayLike) -> NDArray[np.float64]:
    clipped = np.clip(np.asarray(probabilities, np.float64), 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def fit_calibration(label_outcomes: Outcomes) -> Calibration:
    """Return the calibration of ``label_outcomes``, or the identity if too few are correct or too few incorrect."""
    targets = [is_correct for _, is_correct in label_outcomes]
    if min(targets.count(True), targets.count(False)) < _MIN_OUTCOMES_PER_CLASS:
        return Calibration()
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression().fit(_to_log_odds([[confidence] for confidence, _ in label_outcomes]), targets)
    return Calibration(round(float(regression.coef_[0, 0]), 4), round(float(regression.intercept_[0]), 4))


def collect_outcomes(gold: Iterable[Sentence], predicted: Sequence[Sentence]) -> tuple[Outcomes, Outcomes]:
    """Return the outcomes of the senses and of the arguments in ``predicted``, compared with the parallel ``gold``.

    Labels that ``gold`` leaves unannotated are skipped.
    """
    sense_outcomes: Outcomes = []
    argument_outcomes: Outcomes = []
    for gold_sentence, predicted_sentence in zip(gold, predicted, strict=True):
        gold_by_anchor = {proposition.anchor: proposition for proposition in gold_sentence.propositions}
        for proposition in predicted_sentence.propositions:
            expected = gold_by_anchor.get(proposition.require_anchor())
            if expected is None and gold_sentence.coverage != Coverage.FULL:
                continue
            is_correct = expected is not None and expected.sense == proposition.sense
            sense_outcomes.append((get_confidence(proposition), is_correct))
            if expected is None or expected.arguments_annotated:
                gold_roles = _collect_head_roles(gold_sentence, expected) if expected else set()
                argument_outcomes += [
                    (get_confidence(argument), (argument.head, argument.role) in gold_roles)
                    for argument in proposition.arguments
                ]
    return sense_outcomes, argument_outcomes


def _collect_head_roles(sentence: Sentence, proposition: Proposition) -> set[tuple[int, str]]:
    anchor = proposition.require_anchor()
    return {
        (
            find_argument_content_head(sentence, argument, anchor) if argument.head is None else argument.head,
            argument.role,
        )
        for argument in proposition.arguments
        if argument.expressed
    }
