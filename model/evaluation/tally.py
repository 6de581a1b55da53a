"""Running sums, so that scoring needs no memory for each prefix."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import zip_longest

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

PROBABILITY_BINS = 10
FIGURES = (
    *("similarity", "similarity_damerau", "similarity_with_end", "next_accuracy"),
    *("predicted_length", "true_length", "microseconds", "prefixes"),
    *("remaining_mae", "remaining_mae_ratio", "open_remaining_mae", "open_remaining_mae_ratio"),
    *("remaining_coverage", "forecast_next_accuracy"),
    *("chances_ece", "all_chances_ece", "next_ece", "ends_ece"),
    *("surprise_ece", "surprise_log_loss"),
)

Points = tuple[NDArray[np.float64], NDArray[np.float64]]


class Curve(msgspec.Struct, frozen=True):
    """Points (x, y) in numbered bins: how many each bin holds, and their sums."""

    counts: list[float] = []
    x_sums: list[float] = []
    y_sums: list[float] = []

    @classmethod
    def of(cls, bins: ArrayLike, x: ArrayLike, y: ArrayLike) -> "Curve":
        index = np.asarray(bins, dtype=np.intp)
        counts, x_sums, y_sums = (
            np.bincount(index, np.asarray(values, dtype=float)).tolist()
            for values in (np.ones(len(index)), x, y)
        )
        return cls(counts, x_sums, y_sums)

    def __add__(self, other: "Curve") -> "Curve":
        return Curve(
            _added(self.counts, other.counts),
            _added(self.x_sums, other.x_sums),
            _added(self.y_sums, other.y_sums),
        )

    def points(self, least: float = 1) -> Points:
        """The mean x and y of the bins, neighbours pooled until they hold so many points."""
        starts, held = [], least
        for index, count in enumerate(self.counts):
            if held >= least:
                starts.append(index)
                held = 0
            held += count
        if held < least:
            starts = starts[:-1] or starts
        counts = np.add.reduceat(self.counts, starts)
        x, y = (np.add.reduceat(sums, starts) / counts for sums in (self.x_sums, self.y_sums))
        return x, y

    def calibration_error(self) -> float:
        """The mean gap between x (foretold) and y (observed), each bin weighted by its count."""
        return float(np.abs(np.subtract(self.x_sums, self.y_sums)).sum() / sum(self.counts))


def _added(first: Iterable[float], second: Iterable[float]) -> list[float]:
    return [a + b for a, b in zip_longest(first, second, fillvalue=0.0)]


class Scores(msgspec.Struct, frozen=True):
    """How one approach did on one fold. A figure with nothing to measure it on is absent."""

    figures: dict[str, float]
    curves: dict[str, Curve]


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._curves: defaultdict[str, Curve] = defaultdict(Curve)
        self._calibrated: set[str] = set()

    def average(self, name: str, values: ArrayLike) -> None:
        if count := np.size(values):
            self._counts[name] += count
            self._sums[name] += float(np.sum(values))

    def plot(self, name: str, bins: ArrayLike, x: ArrayLike, y: ArrayLike) -> None:
        self._curves[name] += Curve.of(bins, x, y)

    def calibrate(self, name: str, probabilities: ArrayLike, happened: ArrayLike) -> None:
        bins = np.minimum(np.multiply(probabilities, PROBABILITY_BINS), PROBABILITY_BINS - 1)
        self.calibrate_bins(name, Curve.of(bins, probabilities, happened))

    def calibrate_bins(self, name: str, curve: Curve) -> None:
        """Gives the curve `name` and the figure `name_ece`, its expected calibration error."""
        self._curves[name] += curve
        self._calibrated.add(name)

    def count(self, name: str) -> int:
        return self._counts[name]

    def scores(self, **figures: float) -> Scores:
        figures |= {name: self._sums[name] / count for name, count in self._counts.items()}
        curves = {name: curve for name, curve in self._curves.items() if any(curve.counts)}
        for name in sorted(self._calibrated & curves.keys()):
            figures[f"{name}_ece"] = curves[name].calibration_error()
        return Scores(figures, curves)
