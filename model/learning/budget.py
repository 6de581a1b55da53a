"""How many optimiser steps a training gets. Time plays no part, so a seed gives one model."""

import math

import numpy as np

from model.learning.examples import Examples
from model.settings import TrainingSettings

SCALE, MOST_STEPS, FEW_STEPS = 150, 12_000, 300
WARM_SHARE = 1 / 3
# Work is counted in GRU steps. Attending to ATTENDED events costs as much as one of them.
MOST_WORK, ATTENDED = 60_000_000, 32


def budget(examples: Examples, window: int, settings: TrainingSettings, warm: bool) -> int:
    """By default it grows as the root of the log's size.

    It is smaller from inherited weights, and on very long cases, where each step teaches more.
    """
    per_epoch = math.ceil(len(examples.cases) / settings.batch)
    if settings.steps or settings.epochs:
        return settings.steps or per_epoch * (settings.epochs or 0)
    steps = min(round(SCALE * math.sqrt(per_epoch)), MOST_STEPS)
    needed = min(steps, MOST_WORK / _work(examples, window, settings)) * (WARM_SHARE if warm else 1)
    return min(steps, max(round(needed), FEW_STEPS))


def _work(examples: Examples, window: int, settings: TrainingSettings) -> float:
    decoding = examples.suffix_steps * (1 + np.minimum(examples.positions + 1, window) / ATTENDED)
    encoding = examples.lengths[examples.cases] / settings.prefixes_per_case
    return settings.batch * float(np.mean(decoding + encoding))
