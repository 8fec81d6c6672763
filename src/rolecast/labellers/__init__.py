"""Semantic role labellers: predicates, senses and arguments for a sentence that has no annotated translation."""

from rolecast.labellers.corpus import TrainingCorpus
from rolecast.labellers.labeller import INPUT_SYNTAX, Labeller
from rolecast.labellers.loading import find_labeller, load_labeller
from rolecast.labellers.neural import NeuralSettings, check_neural_settings
from rolecast.labellers.training import train_labeller

__all__ = [
    "INPUT_SYNTAX",
    "Labeller",
    "NeuralSettings",
    "TrainingCorpus",
    "check_neural_settings",
    "find_labeller",
    "load_labeller",
    "train_labeller",
]
