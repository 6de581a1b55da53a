"""The remaining time: what it is, and how the network's outputs become seconds."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from model.events import SECOND, Trace, is_named

LEVELS = np.arange(1, 20) / 20  # the quantiles that the network foretells
P10, P50, P90 = 1, 9, 17
CEILING = 20.0  # keeps the exponential finite, whatever the network says


class Timescale(msgspec.Struct, frozen=True):
    """The network works in log(1 + seconds / unit), so milliseconds and years look alike."""

    unit: float
    calibration: list[list[float]]  # [levels, levels]: each quantile as a mix of sorted outputs


def goal_of(trace: Trace, milestone: str | None) -> int | None:
    """The index of the event that the remaining time runs to, or None if it is yet to come.

    That is the first milestone, and the last event in a case that ends without one.
    """
    if milestone is not None:
        for index, event in enumerate(trace.events):
            if is_named(event, (milestone,)):
                return index
    return len(trace.events) - 1 if trace.finished else None


def seconds_until(trace: Trace, time: int) -> NDArray[np.float64]:
    """From each event to that time, and 0 for the events after it."""
    return np.array([max(time - event.time, 0) / SECOND for event in trace.events])
