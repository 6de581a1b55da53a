"""Bayesian Plackett-Luce ranking (Calvo, Ceberio and Lozano, 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.evaluation.comparison.sampling import Floats, sample


@dataclass(frozen=True)
class Standing:
    approach: str
    best: float  # the probability of being the best on a new log
    low: float  # its 5% quantile
    high: float  # its 95% quantile
    rank: float  # the expected one, from 1


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]  # the best first
    effective_draws: int


def rank(approaches: Sequence[str], scores: Floats) -> Ranking:
    """`scores` is [logs, approaches], and higher is better."""
    # Each approach is picked from among those that did no better. Ties are thus treated alike.
    rivals = (scores[:, None, :] <= scores[:, :, None]).reshape(-1, len(approaches)).astype(float)

    def log_density(log_weights: Floats) -> Floats:
        # Independent exponential weights, once they are normalised, have a flat Dirichlet prior.
        weights = np.exp(log_weights)
        prior = (log_weights - weights).sum(axis=1)
        picks = len(scores) * log_weights.sum(axis=1) - np.log(weights @ rivals.T).sum(axis=1)
        density: Floats = prior + picks
        return density

    posterior = sample(log_density, np.zeros(len(approaches)), np.ones(len(approaches)))
    weights = np.exp(posterior.draws)
    weights /= weights.sum(axis=1, keepdims=True)
    ranks = 1 + np.argsort(np.argsort(-weights)).mean(axis=0)
    figures = np.column_stack([weights.mean(0), *np.quantile(weights, [0.05, 0.95], axis=0), ranks])
    standings = [
        Standing(name, *own) for name, own in zip(approaches, figures.tolist(), strict=True)
    ]
    return Ranking(sorted(standings, key=lambda one: -one.best), posterior.effective)
