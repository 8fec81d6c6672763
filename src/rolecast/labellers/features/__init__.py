"""The feature labeller: four small networks over parse features predict predicates, senses, roles and spans."""

from rolecast.labellers.features.labeller import FeatureLabeller
from rolecast.labellers.features.training import fine_tune_feature_labeller, fit_feature_labeller

__all__ = ["FeatureLabeller", "fine_tune_feature_labeller", "fit_feature_labeller"]
