"""The quantiles of the remaining time."""

import math
from typing import NamedTuple

import numpy as np

from model.checkpoint import Checkpoint
from model.kernels.algebra import affine, matrix
from model.kernels.arrays import Doubles, Floats, aligned
from model.kernels.compiling import ONE, kernel
from model.kernels.encoder import Ring
from model.kernels.vectors import LANES, larger, load, store
from model.remaining import CEILING, P10, P50, P90


class Timing(NamedTuple):
    first: Floats
    second: Floats
    third: Floats
    calibration: Floats
    unit: float
    ceiling: float
    inputs: Floats  # [1, units]: the layers write to these two in turn
    outputs: Floats
    seconds: Doubles  # [levels]


def pack_timing(checkpoint: Checkpoint) -> Timing:
    weights, timescale = checkpoint.weights, checkpoint.timescale
    first, second, third = (
        matrix(weights[f"timing.{layer}.weight"], weights[f"timing.{layer}.bias"])
        for layer in (0, 2, 4)
    )
    calibration = matrix(np.array(timescale.calibration, np.float32))
    units = max(*first.shape, *third.shape)
    return Timing(
        *(first, second, third, calibration),
        unit=float(timescale.unit),
        ceiling=CEILING,
        inputs=aligned(1, units),
        outputs=aligned(1, units),
        seconds=np.zeros(len(timescale.calibration)),
    )


@kernel
def foretell(timing: Timing, ring: Ring, row: int) -> None:
    """Fills timing.seconds for the prefix that ends in this row. They never cross."""
    inputs, outputs, levels = timing.inputs, timing.outputs, len(timing.seconds)
    hidden = len(timing.first) - 1 - ring.features.shape[1]
    for k in range(hidden):
        inputs[0, k] = ring.states[row, -1, k]
    for k in range(ring.features.shape[1]):
        inputs[0, hidden + k] = ring.features[row, k]
    _rectified(inputs, timing.first, outputs)
    _rectified(outputs, timing.second, inputs)
    affine(inputs, timing.third, outputs, ONE)
    _sort(outputs[0, :levels])
    affine(outputs, timing.calibration, inputs, ONE)
    scaled = 0.0
    for level in range(levels):
        scaled = min(max(scaled, inputs[0, level]), timing.ceiling)
        timing.seconds[level] = timing.unit * math.expm1(scaled)


@kernel
def outlook(timing: Timing, ends: float) -> tuple[float, float, float]:
    """p10, p50 and p90, from the quantiles of the cases that go on and the chance that this ends.

    Those that end here take up the lowest `ends` of the median's half.
    """
    seconds = timing.seconds
    place = (P50 + 1) * (1 - 2 * ends) / (1 - ends) if ends < 0.5 else 0.0
    above = min(int(place), P50)
    low = seconds[above - 1] if above else 0.0
    median = low + (place - above) * (seconds[above] - low)
    return min(seconds[P10], median), median, seconds[P90]


@kernel
def _rectified(inputs: Floats, weights: Floats, outputs: Floats) -> None:
    affine(inputs, weights, outputs, ONE)
    for j in range(0, weights.shape[1], LANES):
        store(outputs[0], j, larger(load(outputs[0], j), 0.0))


@kernel
def _sort(values: Floats) -> None:
    """By insertion, since the network's quantiles are nearly in order."""
    for place in range(1, len(values)):
        while place and values[place - 1] > values[place]:
            values[place - 1], values[place] = values[place], values[place - 1]
            place -= 1
