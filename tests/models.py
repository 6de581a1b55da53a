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


def markov_checkpoint(chain, longest=100) -> Checkpoint:
    """Follows {activity: {next activity, or "" for the end: probability}}. Other activities end.

    Its decoder forgets its state at each step, and copies the previous activity into it.
    """
    names = sorted({*chain, *(name for row in chain.values() for name in row)} - {""})
    ids = len(names) + 1
    checkpoint = Checkpoint.blank(names, NetworkSettings(hidden=ids, embedding=ids, layers=1))
    weights = checkpoint.weights
    weights["previous.weight"][:] = np.eye(ids)
    weights["decoder.bias_ih_l0"][ids : 2 * ids] = -30
    weights["decoder.weight_ih_l0"][2 * ids :, ids:] = 30 * np.eye(ids)
    for column, name in enumerate(names, 1):
        row = [chain.get(name, {"": 1}).get(following, 0) for following in ["", *names]]
        weights["output.weight"][:, column] = np.log(np.maximum(row, 1e-9))
    return replace(checkpoint, longest_trace=longest)


@cache
def small_checkpoint() -> Checkpoint:
    """Knows "ABCDE", with an hour between events. Cases begin with A and end with E."""
    from model.training import train

    return train(log(*VARIANTS, copies=20), quick())
