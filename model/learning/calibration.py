"""Calibrating the remaining time's quantiles on validation cases."""

import numpy as np
from numpy.typing import NDArray

from model.learning.examples import Examples
from model.remaining import LEVELS, Timescale

# Places among the sorted outputs at which a quantile may be read, some beyond either end.
PLACES = np.linspace(-3, len(LEVELS) + 2, 8 * (len(LEVELS) + 5) + 1)
TRUST = 30  # the network's own levels count as much as this many validation cases


def time_unit(examples: Examples) -> float:
    ahead = examples.remaining[examples.remaining > 0]
    return float(np.median(ahead)) if len(ahead) else 1.0


def calibrate(
    outputs: NDArray[np.float32], examples: Examples, rows: NDArray[np.int64], unit: float
) -> Timescale:
    """Read each quantile where the right share of the open prefixes turns out to lie below."""
    is_open = ~examples.reached[rows]
    outputs, rows = np.sort(outputs[is_open]), rows[is_open]
    actual = np.log1p(examples.remaining[rows] / unit)
    visible = np.log1p(examples.visible[rows] / unit)
    cases = len(np.unique(examples.cases[rows]))
    shares = []
    for place, mix in zip(PLACES, _mixes(PLACES), strict=True):
        quantile = (outputs @ mix).clip(0)
        judged = quantile < visible
        below = (np.sign(quantile - actual)[judged].sum() + judged.sum()) / 2  # a tie counts half
        weight, nominal = cases / max(len(rows), 1), (place + 1) / (len(LEVELS) + 1)
        shares.append((weight * below + TRUST * nominal) / (weight * judged.sum() + TRUST))
    places = np.interp(LEVELS, np.maximum.accumulate(shares), PLACES)
    return Timescale(unit, _mixes(places).tolist())


def _mixes(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """[places, levels]: each row interpolates, or extrapolates, between two neighbours."""
    lower = np.floor(places).clip(0, len(LEVELS) - 2).astype(np.int64)
    upper_share, pick = (places - lower)[:, None], np.eye(len(LEVELS))
    return (1 - upper_share) * pick[lower] + upper_share * pick[lower + 1]
