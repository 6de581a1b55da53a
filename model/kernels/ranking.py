"""The few best of many items."""

import math
from typing import NamedTuple

import numpy as np

from model.kernels.arrays import Doubles, Ints
from model.kernels.compiling import inlined


class Ranking(NamedTuple):
    """The best first. Of equal items the earlier ranks higher. Empty places score -inf."""

    scores: Doubles
    items: Ints


def make_ranking(places: int) -> Ranking:
    return Ranking(np.full(places, -math.inf), np.zeros(places, np.int32))


@inlined
def clear(ranking: Ranking) -> None:
    for place in range(len(ranking.scores)):
        ranking.scores[place] = -math.inf


@inlined
def offer(ranking: Ranking, score: float, item: int) -> None:
    scores, items = ranking
    place = len(scores) - 1
    if score > scores[place]:
        while place and score > scores[place - 1]:
            scores[place], items[place] = scores[place - 1], items[place - 1]
            place -= 1
        scores[place], items[place] = score, item


@inlined
def filled(ranking: Ranking) -> int:
    places = 0
    while places < len(ranking.scores) and ranking.scores[places] > -math.inf:
        places += 1
    return places
