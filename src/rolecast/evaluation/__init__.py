"""Evaluation of labels and links against gold data. Every metric is derived from additive per-sentence counts."""

from rolecast.evaluation.labels import score_labels
from rolecast.evaluation.links import score_links
from rolecast.evaluation.scores import Counts, Evaluation, Rate, Score

__all__ = ["Counts", "Evaluation", "Rate", "Score", "score_labels", "score_links"]
