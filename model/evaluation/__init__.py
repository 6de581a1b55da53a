"""Scores, splits, baselines and the Bayesian tests."""
