"""The Bayesian hierarchical correlated t-test (Benavoli, Corani, Demšar and Zaffalon, 2017).

On each log the folds' differences are normal around a true difference, and correlated because
the folds share training cases. The logs' true differences follow a Student distribution. Each
log's variance is integrated out exactly and its true difference numerically, which leaves the
sampler three parameters and no funnel: that distribution's mean, scale and degrees of freedom.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammainc, gammaln, stdtr

from model.evaluation.comparison.sampling import Floats, sample

NODES = 24
DRAWS_FOR_LOGS = 2000
# The priors are those of scmamp, which the paper used.
SCALE_BOUND = 1000
GAMMA_SHAPES = (0.5, 5)
GAMMA_RATES = (0.05, 0.15)


class Differences(NamedTuple):
    by_fold: Sequence[float]
    correlation: float


class Odds(NamedTuple):
    better: float
    equivalent: float
    worse: float


@dataclass(frozen=True)
class Verdict:
    overall: Odds  # which outcome is the most probable on a new log
    by_log: list[Odds]
    effective_draws: int | None  # None where nothing had to be sampled


@dataclass(frozen=True)
class Evidence:
    """The likelihood of each log's true difference: a Student curve. All are [logs, 1]."""

    mean: Floats
    freedom: Floats
    scale: Floats

    @classmethod
    def of(cls, logs: Sequence[Differences], rope: float) -> "Evidence":
        rows = [(np.mean(log.by_fold), len(log.by_fold), _spread(log, rope)) for log in logs]
        mean, folds, spread = np.array(rows).T[:, :, None]
        # The curve is (1 + (x / scale)²) ^ -(freedom + 1) / 2, which two folds also define.
        return cls(mean, folds - 2, spread * np.sqrt(folds - 1))

    def nodes(self, parameters: Floats, offsets: Floats) -> tuple[Floats, Floats]:
        """Values of each log's true difference and their weights: [draws, logs, 2 * NODES].

        Either the likelihood or the prior may be far the narrower, so each gets half the nodes.
        """
        centre, scale, freedom = (one[:, None, None] for one in _unpack(parameters))
        cauchy = np.tan(np.pi * ((np.arange(NODES) + offsets) / NODES - 0.5))
        width = self.scale / np.sqrt(self.freedom + 1)
        halves = np.broadcast_arrays(self.mean + width * cauchy, centre + scale * cauchy)
        values = np.concatenate(halves, axis=-1)
        own, shared = ((values - self.mean) / self.scale) ** 2, ((values - centre) / scale) ** 2
        crowding = 1 / (width * (1 + own * (self.freedom + 1))) + 1 / (scale * (1 + shared))
        likelihood = -(self.freedom + 1) / 2 * np.log1p(own)
        prior = -(freedom + 1) / 2 * np.log1p(shared / freedom) + (
            gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - np.log(scale * np.sqrt(freedom))
        )
        return values, np.exp(likelihood + prior) / crowding + np.finfo(float).tiny


def hierarchical_test(logs: Sequence[Differences], rope: float) -> Verdict:
    """Differences within ±`rope` count as equivalent. Each log needs two folds or more."""
    if len(logs) == 1:
        odds = correlated_t_test(logs[0], rope)
        return Verdict(odds, [odds], None)
    evidence = Evidence.of(logs, rope)
    widest = max(rope, *(abs(difference) for log in logs for difference in log.by_fold))
    typical = max(float(np.std(evidence.mean, ddof=1)), float(evidence.scale.min()))
    bounds = np.array([[-widest, -50, 0], [widest, np.log(SCALE_BOUND * typical), 1]])

    def log_density(parameters: Floats) -> Floats:
        inside = parameters.clip(*bounds)
        _, weights = evidence.nodes(inside, np.array(0.5))
        # The scale's prior is flat, and the sampler moves its logarithm.
        density = np.log(weights.sum(axis=2)).sum(axis=1) + inside[:, 1]
        return np.where((inside == parameters).all(axis=1), density, -np.inf)

    middle = float(np.median(evidence.mean)) * 0.9
    posterior = sample(
        log_density, np.array([middle, np.log(typical), 0.5]), np.array([widest / 10, 1, 0.5])
    )
    draws = posterior.draws
    return Verdict(_overall(draws, rope), _by_log(evidence, draws, rope), posterior.effective)


def correlated_t_test(log: Differences, rope: float) -> Odds:
    """The same authors' test for a single log, where there is no hierarchy to learn."""
    limits = (np.array([-rope, rope]) - np.mean(log.by_fold)) / _spread(log, rope)
    worse, not_better = stdtr(len(log.by_fold) - 1, limits).tolist()
    return Odds(1 - not_better, not_better - worse, worse)


def _spread(log: Differences, rope: float) -> float:
    """The standard error of the mean difference, allowing for the folds' correlation."""
    deviation = float(np.std(log.by_fold, ddof=1))
    # Folds that agree exactly would give endless confidence. scmamp adds noise within the rope.
    deviation = deviation if deviation > 1e-9 else rope / np.sqrt(3)
    return float(deviation * np.sqrt(1 / len(log.by_fold) + 1 / (1 / log.correlation - 1)))


def _unpack(parameters: Floats) -> tuple[Floats, Floats, Floats]:
    mean, log_scale, quantile = parameters.T
    return mean, np.exp(log_scale), 1 + np.interp(quantile, *_freedom_prior())


@cache
def _freedom_prior() -> tuple[Floats, Floats]:
    """Quantiles and values of the degrees of freedom beyond 1: a gamma of uncertain parameters."""
    values = np.geomspace(1e-4, 400, 200)
    middles = (np.arange(16) + 0.5) / 16
    shapes, rates = (low + (high - low) * middles for low, high in (GAMMA_SHAPES, GAMMA_RATES))
    return gammainc(shapes[:, None, None], rates[:, None] * values).mean(axis=(0, 1)), values


def _overall(draws: Floats, rope: float) -> Odds:
    mean, scale, freedom = _unpack(draws)
    worse, not_better = (stdtr(freedom, (limit - mean) / scale) for limit in (-rope, rope))
    winners = np.argmax([1 - not_better, not_better - worse, worse], axis=0)
    return Odds(*(np.bincount(winners, minlength=3) / len(draws)).tolist())


def _by_log(evidence: Evidence, draws: Floats, rope: float) -> list[Odds]:
    random = np.random.default_rng(0)
    chosen = random.choice(draws, DRAWS_FOR_LOGS, replace=False)
    # Shifting the nodes for each draw keeps the rope's edges from falling between the same two.
    values, weights = evidence.nodes(chosen, random.uniform(size=(len(chosen), 1, 1)))
    weights /= weights.sum(axis=2, keepdims=True)
    sides = (values > rope, abs(values) <= rope, values < -rope)
    shares = np.array([(weights * side).sum(axis=2).mean(axis=0) for side in sides])
    return [Odds(*odds) for odds in shares.T.tolist()]
