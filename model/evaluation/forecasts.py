"""Scoring the forecast: its times, its probabilities and its surprise."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from model.evaluation.prefixes import Prefix
from model.evaluation.tally import Curve, Tally
from model.prediction import Forecast

Pairs = Sequence[tuple[Prefix, Forecast]]

QUANTILES = {"p10": 0.1, "p50": 0.5, "p90": 0.9}
SURPRISE_LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
# An activity that the model has never seen has no probability at all, and so an infinite loss.
LEAST_PROBABILITY = 1e-6


def tally_forecasts(tally: Tally, pairs: Pairs, activities: frozenset[str]) -> None:
    timed = [pair for pair in pairs if pair[0].remaining is not None]
    waiting = [pair for pair in timed if pair[0].is_waiting]
    _tally_median(tally, "remaining_mae", timed)
    _tally_median(tally, "open_remaining_mae", waiting)
    _tally_range(tally, waiting)
    _tally_next(tally, [pair for pair in pairs if pair[0].shows_next])
    _tally_chances(tally, [pair for pair in pairs if pair[0].trace.finished], activities)
    _tally_surprise(tally, pairs)


def tally_time_errors(
    tally: Tally, name: str, prefixes: Sequence[Prefix], seconds: Sequence[float]
) -> None:
    errors = np.abs(np.array([prefix.remaining for prefix in prefixes], dtype=float) - seconds)
    lengths = [prefix.length for prefix in prefixes]
    tally.average(name, errors)
    tally.plot(name, lengths, lengths, errors)


def _tally_median(tally: Tally, name: str, pairs: Pairs) -> None:
    medians = [forecast["remaining_seconds"]["p50"] for _, forecast in pairs]
    tally_time_errors(tally, name, [prefix for prefix, _ in pairs], medians)


def _tally_range(tally: Tally, pairs: Pairs) -> None:
    if not pairs:
        return
    actual = np.array([prefix.remaining for prefix, _ in pairs])
    times = np.array([itemgetter(*QUANTILES)(cast["remaining_seconds"]) for _, cast in pairs]).T
    low, _, high = times
    tally.average("remaining_coverage", (low <= actual) & (actual <= high))
    for index, level in enumerate(QUANTILES.values()):
        # A tie, as when both are 0, counts half.
        below = (1 + np.sign(times[index] - actual)) / 2
        tally.plot("remaining", np.full(len(pairs), index), np.full(len(pairs), level), below)


def _tally_next(tally: Tally, pairs: Pairs) -> None:
    confidences, hits = [], []
    for prefix, forecast in pairs:
        best, chance = max([(None, forecast["ends"]), *forecast["next"].items()], key=itemgetter(1))
        confidences.append(chance)
        hits.append(best == (prefix.labels[prefix.length] if prefix.is_open else None))
    tally.average("forecast_next_accuracy", hits)
    tally.calibrate("next", confidences, hits)
    ended = [not prefix.is_open for prefix, _ in pairs]
    tally.calibrate("ends", [forecast["ends"] for _, forecast in pairs], ended)


def _tally_chances(tally: Tally, pairs: Pairs, activities: frozenset[str]) -> None:
    chances: list[float] = []
    happened: list[bool] = []
    coming = 0
    for prefix, forecast in pairs:
        future = activities.intersection(prefix.labels[prefix.length :])
        chances += forecast["chances"].values()
        happened += map(future.__contains__, forecast["chances"])
        coming += len(future)
    tally.calibrate("chances", chances, happened)

    # An activity that a message leaves out has been given a chance of 0.
    tally.calibrate("all_chances", chances, happened)
    left_out = len(pairs) * len(activities) - len(chances)
    tally.calibrate_bins("all_chances", Curve([left_out], [0], [coming - sum(happened)]))


def _tally_surprise(tally: Tally, pairs: Pairs) -> None:
    """Events less probable than a level: how many `next` leads one to expect, and how many came.

    Each event is expected at the prefix before it, and observed at its own.
    """
    arrived = np.array(
        [cast["surprise"]["probability"] for prefix, cast in pairs if not prefix.is_first]
    )
    tally.average("surprise_log_loss", -np.log(np.maximum(arrived, LEAST_PROBABILITY)))

    before = [forecast for prefix, forecast in pairs if prefix.is_open]
    listed = np.array([chance for forecast in before for chance in forecast["next"].values()])
    owners = np.repeat(np.arange(len(before)), [len(forecast["next"]) for forecast in before] or 0)
    goes_on = np.maximum([1 - forecast["ends"] for forecast in before], LEAST_PROBABILITY)
    shares = listed / goes_on[owners]
    expected = [len(before) - float(shares[listed >= level].sum()) for level in SURPRISE_LEVELS]
    observed = [float(np.sum(arrived < level)) for level in SURPRISE_LEVELS]
    tally.calibrate_bins("surprise", Curve([len(arrived)] * len(observed), expected, observed))
