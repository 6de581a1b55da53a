"""A small trained model for tests."""

from functools import cache

from model.checkpoint import Checkpoint
from model.settings import Recipe, TrainingSettings
from tests.traces import log

VARIANTS = ("ABCE", "ABCE", "ABCE", "ABDE", "ABDE", "ACBDE", "ABCBCE")


def quick(steps=150, **sections) -> Recipe:
    return Recipe(training=TrainingSettings(steps=steps), **sections)


@cache
def small_checkpoint() -> Checkpoint:
    """Knows "ABCDE", with an hour between events. Cases begin with A and end with E."""
    from model.training import train

    return train(log(*VARIANTS, copies=20), quick())
