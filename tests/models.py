"""Small models for tests."""

from dataclasses import replace
from functools import cache

import numpy as np

from model.checkpoint import Checkpoint
from model.settings import NetworkSettings, Recipe, TrainingSettings
from tests.traces import log

VARIANTS = ("ABCE", "ABCE", "ABCE", "ABDE", "ABDE", "ACBDE", "ABCBCE")


def quick(steps=150, **sections) -> Recipe:
    return Recipe(training=TrainingSettings(steps=steps), **sections)


def random_checkpoint(activities, seed=0, longest=12, **size) -> Checkpoint:
    """Untrained, with weights large enough that every input sways its predictions."""
    blank = Checkpoint.blank(list(activities), NetworkSettings(**size))
    random = np.random.default_rng(seed)
    weights = {
        name: np.float32(2 / weight.shape[-1] ** 0.5)
        * random.standard_normal(weight.shape, np.float32)
        for name, weight in blank.weights.items()
    }
    return replace(blank, weights=weights, longest_trace=longest)


@cache
def small_checkpoint() -> Checkpoint:
    """Knows "ABCDE", with an hour between events. Cases begin with A and end with E."""
    from model.training import train

    return train(log(*VARIANTS, copies=20), quick())
