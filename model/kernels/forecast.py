"""What the sampled futures say: the consensus path, and the chance of each activity."""

from typing import NamedTuple

import numpy as np

from model.kernels.arrays import Doubles, Ints, ints
from model.kernels.compiling import kernel, widen
from model.kernels.consensus import Panel, make_panel, mean_similarity, toggle
from model.kernels.ranking import filled
from model.kernels.search import Search
from model.kernels.tree import spell
from model.kernels.vectors import LANES


class Forecaster(NamedTuple):
    panel: Panel
    path: Ints  # [positions]
    chances: Doubles  # [ids]
    counted: Ints  # [ids]: the last future in which each activity was found


def make_forecaster(samples: int, ids: int, limit: int) -> Forecaster:
    return Forecaster(make_panel(samples, ids, limit), ints(limit), np.zeros(ids), ints(ids))


@kernel
def summarise(forecaster: Forecaster, search: Search) -> int:
    """Fills `chances` and `path` from a finished search, and returns the path's length."""
    panel, futures = forecaster.panel, widen(search.futures.size[0])
    _seat(panel, search, futures)
    _count_chances(forecaster, search, futures)
    toggle(panel, futures)
    length = _closest(panel, search, futures, forecaster.path)
    toggle(panel, futures)
    return length


@kernel
def _seat(panel: Panel, search: Search, futures: int) -> None:
    whole = 0.0
    for future in range(futures):
        whole += search.futures.weights[future]
    for future in range(futures):
        node = widen(search.futures.nodes[future])
        panel.lengths[future] = spell(search.tree, node, panel.paths[future])
        panel.weights[future] = search.futures.weights[future] / whole
    for future in range(futures, futures + -futures % LANES):
        panel.lengths[future] = panel.weights[future] = 0


@kernel
def _count_chances(forecaster: Forecaster, search: Search, futures: int) -> None:
    panel, chances, counted = forecaster.panel, forecaster.chances, forecaster.counted
    for activity in range(search.ids):
        chances[activity], counted[activity] = 0, -1
    for future in range(futures):
        for position in range(int(panel.lengths[future])):
            activity = panel.paths[future, position]
            chances[activity] += panel.weights[future] * (counted[activity] != future)
            counted[activity] = future
    for activity in range(search.ids):
        chances[activity] = max(chances[activity], search.first_step[activity])


@kernel
def _closest(panel: Panel, search: Search, futures: int, path: Ints) -> int:
    """Spells out the best of the beam's suffixes and the futures themselves."""
    hypotheses = search.beam.suffixes
    best, winner = -1.0, 0
    for place in range(filled(hypotheses)):
        length = spell(search.tree, widen(hypotheses.items[place]), path)
        similarity = mean_similarity(panel, futures, path[:length])
        if similarity > best:
            best, winner = similarity, hypotheses.items[place]
    for future in range(futures):
        candidate = panel.paths[future, : int(panel.lengths[future])]
        similarity = mean_similarity(panel, futures, candidate)
        if similarity > best:
            best, winner = similarity, search.futures.nodes[future]
    return spell(search.tree, winner, path)
