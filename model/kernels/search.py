"""The strategies: many hypotheses and samples grown together, or one suffix followed alone."""

import math
from typing import NamedTuple

import numpy as np

from model.features import END
from model.kernels.algebra import copy
from model.kernels.arrays import Floats, Ints
from model.kernels.beam import Beam, begin, conclude, extend_beam
from model.kernels.compiling import ONE, inlined, kernel
from model.kernels.decoder import Decoder, decode
from model.kernels.sampling import Futures, extend_samples, finish, share_to_keep, uniform
from model.kernels.tree import Tree, descend, plant

LIKELIEST, DRAWN, GIVEN = range(3)  # how `follow` takes each step


class Search(NamedTuple):
    tree: Tree
    beam: Beam
    futures: Futures
    samples: int
    ids: int  # the activities and the end
    limit: int  # on a suffix's length
    first_step: Floats  # [ids]: the probabilities at the root
    suffix: Ints  # [limit]


@kernel
def explore(search: Search, decoder: Decoder, events: int, seed: int) -> None:
    """Runs the beam and the samples from where the decoder was started, until all have ended."""
    tree, futures = search.tree, search.futures
    plant(tree, search.samples)
    begin(search.beam)
    futures.size[0] = 0
    first, stop, weight = 0, 1, 1.0
    crowded: np.bool_ = np.bool_(False)
    for depth in range(search.limit + 1):
        decode(decoder, stop - first, events)
        probabilities = decoder.probabilities[: stop - first]
        if depth == 0:
            for activity in range(search.ids):
                search.first_step[activity] = probabilities[0, activity]
        crowded = extend_beam(search.beam, tree, probabilities, first, crowded)
        if depth == search.limit:
            for number in range(first, stop):
                if tree.nodes[number]["samples"]:
                    finish(futures, number, tree.nodes[number]["samples"] * weight)
        elif search.samples:
            share = share_to_keep(tree, first, stop, search.samples)
            weight /= share
            extend_samples(futures, tree, probabilities, first, share, weight, uniform(seed, depth))
        if tree.size[0] == stop:
            break
        descend(tree, decoder, first, stop)
        first, stop = stop, tree.size[0]
    conclude(search.beam, tree)


@kernel
def follow(decoder: Decoder, events: int, rule: int, seed: int, suffix: Ints) -> tuple[int, float]:
    """Takes one step at a time from where the decoder was started, at most to the end of `suffix`.

    Leaves the steps in `suffix`. Returns their number, and their log-probability with the end.
    """
    length, log_probability = 0, 0.0
    while True:
        decode(decoder, ONE, events)
        probabilities = decoder.probabilities[0]
        if length == len(suffix):
            activity = END
        elif rule == LIKELIEST:
            activity = _likeliest(probabilities)
        elif rule == DRAWN:
            activity = _drawn(probabilities, uniform(~seed, length))
        else:
            activity = suffix[length]
        log_probability += math.log(np.float64(probabilities[activity]))
        if activity == END:
            return length, log_probability
        suffix[length], length = activity, length + 1
        decoder.previous[0, 0] = activity
        for layer in range(len(decoder.cells.before)):
            copy(decoder.cells.after[layer, 0], decoder.cells.before[layer, 0])


@inlined
def _likeliest(probabilities: Floats) -> int:
    best = 0
    for activity in range(len(probabilities)):
        if probabilities[activity] > probabilities[best]:
            best = activity
    return best


@inlined
def _drawn(probabilities: Floats, draw: float) -> int:
    for activity in range(len(probabilities)):
        draw -= probabilities[activity]
        if draw < 0:
            return activity
    return END
