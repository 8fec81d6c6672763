"""Logistic regression over named features, regularized towards a prior log-odds."""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

PRIOR = "prior"
"""The feature whose weight is fixed at 1, so that it decides wherever there are no examples."""
_L2_PENALTY = 2.0

Features = dict[str, float]


class Classifier(NamedTuple):
    weights: dict[str, float]

    @classmethod
    def from_examples(cls, examples: Sequence[tuple[Features, bool]]) -> Self:
        """Return the classifier that is fitted to ``examples``, which are features with their class."""
        from scipy.optimize import minimize
        from scipy.special import expit
        from sklearn.feature_extraction import DictVectorizer

        if not examples:
            return cls({PRIOR: 1.0})
        vectorizer = DictVectorizer()
        matrix = vectorizer.fit_transform([features | {PRIOR: 0} for features, _ in examples])
        priors = np.array([features[PRIOR] for features, _ in examples])
        classes = np.array([is_positive for _, is_positive in examples], np.float64)

        def compute_loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            scores = priors + matrix @ weights
            loss = np.sum(np.logaddexp(0, scores) - classes * scores) + _L2_PENALTY / 2 * weights @ weights
            return float(loss), matrix.T @ (expit(scores) - classes) + _L2_PENALTY * weights

        result = minimize(compute_loss, np.zeros(matrix.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6)
        return cls(dict(zip(vectorizer.feature_names_, result.x.round(4).tolist(), strict=True)) | {PRIOR: 1.0})

    def predict_probability(self, features: Features) -> float:
        """Return the probability that ``features`` are those of a positive example."""
        score = sum(self.weights.get(name, 0) * value for name, value in features.items())
        return 1 / (1 + exp(min(-score, 30)))
