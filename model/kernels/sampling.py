"""Sampled futures, one level of the tree at a time.

The samples at a node are shared out among its children in proportion to their probabilities, and
only the rounding is left to chance. Each sample is still a fair draw, and together they are far
closer to the model's distribution than independent ones.
"""

from typing import NamedTuple

import numpy as np

from model.features import END
from model.kernels.arrays import Doubles, Floats, Ints, ints
from model.kernels.compiling import inlined, kernel
from model.kernels.tree import Tree, child

GOLDEN = (5**0.5 - 1) / 2  # steps of this size spread a level's roundings evenly
# Where futures are long, half of the samples stand in for all, again and again, so that about
# this many steps a sample bound the work. They are never thinned to fewer than FEWEST.
STEPS_PER_SAMPLE, FEWEST = 32, 4


class Futures(NamedTuple):
    """The distinct futures, the shortest first."""

    nodes: Ints
    weights: Doubles
    size: Ints  # [1]


def make_futures(samples: int) -> Futures:
    return Futures(ints(samples), np.zeros(samples), ints(1))


@inlined
def uniform(seed: int, draw: int) -> float:
    """A number in [0, 1) that depends on nothing else: SplitMix64."""
    bits = np.uint64(seed) + np.uint64(draw + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2**53


@kernel
def share_to_keep(tree: Tree, first: int, stop: int, samples: int) -> float:
    running = 0
    for number in range(first, stop):
        running += tree.nodes[number]["samples"]
    crowded = running * tree.nodes[first]["depth"] > samples * STEPS_PER_SAMPLE
    return 0.5 if crowded and running >= 2 * FEWEST else 1.0


@kernel
def extend_samples(
    futures: Futures,
    tree: Tree,
    probabilities: Floats,  # [nodes from `first` on, ids]
    first: int,
    share: float,  # of the samples that go on
    weight: float,  # of each that does
    rounding: float,
) -> None:
    for row in range(len(probabilities)):
        samples = tree.nodes[first + row]["samples"] * share
        if not samples:
            continue
        rounding += GOLDEN
        rounding -= int(rounding)
        due, given, wanted = rounding, 0, int(rounding + samples)
        for activity in range(probabilities.shape[1]):
            probability = np.float64(probabilities[row, activity])
            due += samples * probability
            if due >= given + 1 and given < wanted:
                count = min(int(due), wanted) - given
                given += count
                if activity == END:
                    finish(futures, first + row, count * weight)
                else:
                    tree.nodes[child(tree, first + row, activity, probability)]["samples"] = count
                if given == wanted:
                    break
        if given < wanted:  # the probabilities sum to a hair under 1
            finish(futures, first + row, (wanted - given) * weight)


@inlined
def finish(futures: Futures, node: int, weight: float) -> None:
    futures.nodes[futures.size[0]], futures.weights[futures.size[0]] = node, weight
    futures.size[0] += 1
