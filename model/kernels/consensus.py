"""The suffix that is closest on average to the sampled futures, by Levenshtein similarity.

A candidate is compared with sixteen futures at once, one in each lane, by Myers' bit-parallel
algorithm: a column of the distance table is held as the bits at which it rises and falls.
"""

from typing import NamedTuple

import numpy as np

from model.kernels.arrays import Floats, Ints, Words, aligned, ints, padded
from model.kernels.compiling import inlined, kernel
from model.kernels.vectors import (
    LANES,
    Vector,
    count_bits,
    floats,
    larger,
    load,
    store,
    total,
    words,
)

BITS = 64


class Panel(NamedTuple):
    """The futures that candidates are compared with, the shortest first."""

    paths: Ints  # [futures, positions]
    lengths: Floats  # [futures]
    weights: Floats  # [futures]: they sum to 1, and fill their last vector with zeros
    matches: Words  # [words, ids, futures]: the positions at which each activity occurs
    occupied: Words  # [words, futures]: the positions that each future has
    carries: Words  # [positions, 2 * LANES]: from one word of positions to the next


def make_panel(samples: int, ids: int, limit: int) -> Panel:
    futures, depth = padded(samples), limit // BITS + 1
    return Panel(
        paths=ints(futures, limit),
        lengths=aligned(futures),
        weights=aligned(futures),
        matches=aligned(depth, ids, 2 * futures).view(np.uint64),
        occupied=aligned(depth, 2 * futures).view(np.uint64),
        carries=aligned(limit, 4 * LANES).view(np.uint64),
    )


@kernel
def toggle(panel: Panel, futures: int) -> None:
    """Enters the paths in the bit tables, or takes them out again."""
    for future in range(futures):
        for position in range(int(panel.lengths[future])):
            word, bit = position // BITS, np.uint64(1) << np.uint64(position % BITS)
            panel.matches[word, panel.paths[future, position], future] ^= bit
            panel.occupied[word, future] ^= bit


@kernel
def mean_similarity(panel: Panel, futures: int, candidate: Ints) -> float:
    sums, length = floats(0.0), len(candidate)
    for first in range(0, futures, LANES):
        longest = int(panel.lengths[min(first + LANES, futures) - 1])
        distances = _distances(panel, first, -(-longest // BITS), candidate)
        spans = larger(load(panel.lengths, first), max(length, 1))
        sums = sums + load(panel.weights, first) * (1.0 - distances / spans)
    return float(total(sums))


@inlined
def _distances(panel: Panel, first: int, depth: int, candidate: Ints) -> Vector:
    distances = floats(len(candidate))
    for word in range(depth):
        rises, falls = ~words(0), words(0)
        for step in range(len(candidate)):
            carry = panel.carries[step]
            gain_in = load(carry, 0) if word else words(1)
            loss_in = load(carry, LANES) if word else words(0)
            equal = load(panel.matches[word, candidate[step]], first)
            vertical, equal = equal | falls, equal | loss_in
            horizontal = (((equal & rises) + rises) ^ rises) | equal
            gains, losses = falls | ~(horizontal | rises), rises & horizontal
            if word + 1 < depth:
                store(carry, 0, gains >> (BITS - 1))
                store(carry, LANES, losses >> (BITS - 1))
            gains, losses = (gains << 1) | gain_in, (losses << 1) | loss_in
            rises, falls = losses | ~(vertical | gains), gains & vertical
        occupied = load(panel.occupied[word], first)
        distances = distances + count_bits(rises & occupied) - count_bits(falls & occupied)
    return distances
