"""The paper's two Bayesian tests, on the scores of several approaches."""
