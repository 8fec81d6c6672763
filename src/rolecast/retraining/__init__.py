"""Retraining a run's labeller on its review decisions, and relabelling what is undecided."""
