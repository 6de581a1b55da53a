"""The whole distribution of the remaining time, drawn through its quantiles.

Between two quantiles it is a straight line in log(1 + seconds / unit), the network's own scale.
Past the last one, the chance of lasting falls as a power of the time.
"""

import math
from bisect import bisect_right
from typing import NamedTuple

from model.remaining import LEVELS

KNOTS: list[float] = [0.0, *LEVELS.tolist()]
# The tail goes on as the last quantiles began it, but a case that has outlived them all is taken
# to be unusual: for half of such cases to end, their age must grow by at least this much.
TAIL_FROM, SHORTEST_HALF_LIFE = -3, math.log(1.25)


class Lasting(NamedTuple):
    quantiles: list[float]  # seconds at KNOTS
    unit: float

    def chance(self, seconds: float) -> float:
        """The probability that more than so many seconds remain."""
        if seconds < 0:
            return 1.0
        above = bisect_right(self.quantiles, seconds)
        low = self._scaled(self.quantiles[above - 1])
        if above == len(KNOTS):
            return (1 - KNOTS[-1]) * math.exp((low - self._scaled(seconds)) / self._tail())
        width = self._scaled(self.quantiles[above]) - low
        part = (self._scaled(seconds) - low) / width if width else 0.0
        return 1 - KNOTS[above - 1] - part * (KNOTS[above] - KNOTS[above - 1])

    def chance_after(self, elapsed: float, seconds: float) -> float:
        """The same, given that `elapsed` seconds have gone by."""
        if seconds <= elapsed:
            return 1.0
        return self.chance(seconds) / self._reached(elapsed)

    def quantile_after(self, elapsed: float, level: float) -> float:
        """The seconds by which that share have ended, of the cases that last `elapsed`."""
        chance = self._reached(elapsed) * (1 - level)
        above = bisect_right(KNOTS, 1 - chance)
        scaled = self._scaled(self.quantiles[above - 1])
        if above == len(KNOTS):
            scaled += self._tail() * math.log((1 - KNOTS[-1]) / chance)
        else:
            part = (1 - chance - KNOTS[above - 1]) / (KNOTS[above] - KNOTS[above - 1])
            scaled += part * (self._scaled(self.quantiles[above]) - scaled)
        return max(self.unit * math.expm1(scaled), elapsed)

    def _reached(self, elapsed: float) -> float:
        return self.chance(elapsed) if elapsed > 0 else 1.0

    def _scaled(self, seconds: float) -> float:
        return math.log1p(seconds / self.unit)

    def _tail(self) -> float:
        rise = self._scaled(self.quantiles[-1]) - self._scaled(self.quantiles[TAIL_FROM])
        fall = math.log((1 - KNOTS[TAIL_FROM]) / (1 - KNOTS[-1]))
        return max(rise / fall, SHORTEST_HALF_LIFE / math.log(2))
