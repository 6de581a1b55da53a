"""Beam search, one level of the tree at a time.

The beam keeps the most probable continuations of its hypotheses, the end among them. Those that
end are ranked by log-probability / ((5 + length) / 6) ** alpha.
"""

import math
from typing import NamedTuple

import numpy as np

from model.features import END
from model.kernels.arrays import Doubles, Floats
from model.kernels.compiling import inlined, kernel
from model.kernels.ranking import Ranking, clear, filled, make_ranking, offer
from model.kernels.tree import Tree, child

MOST_SUFFIXES = 5  # the winner and its alternatives
ALTERNATIVE_GAP = math.log(50)  # an alternative is at least 1/50 as probable as the winner
NEGLIGIBLE = 1e-20  # less than this is the padding of the probabilities, or as good as


class Beam(NamedTuple):
    penalties: Doubles  # by length, up to the longest suffix allowed
    steps: Ranking  # of row * ids + activity
    finished: Ranking  # of nodes at which the beam chose to end
    reserve: Ranking  # of nodes at which it could have ended


def make_beam(width: int, alpha: float, limit: int) -> Beam:
    penalties = np.array([((5 + length) / 6) ** alpha for length in range(limit + 1)])
    suffixes = min(width, MOST_SUFFIXES)
    return Beam(penalties, make_ranking(width), make_ranking(suffixes), make_ranking(suffixes))


@kernel
def extend_beam(beam: Beam, tree: Tree, probabilities: Floats, first: int, stop: int) -> None:
    """Ends or extends the hypotheses among the nodes first..stop, which have been decoded."""
    depth, ids = tree.nodes[first]["depth"], probabilities.shape[1]
    clear(beam.steps)
    for number in range(first, stop):
        node, chances = tree.nodes[number], probabilities[number - first]
        if not node["hypothesis"]:
            break  # hypotheses come first in their level
        node["log_ending"] = node["log_probability"] + math.log(np.float64(chances[END]))
        offer(beam.reserve, node["log_ending"] / beam.penalties[depth], number)
        _offer_steps(beam.steps, node["log_probability"], chances, (number - first) * ids)

    steps = filled(beam.steps)
    for place in range(steps):
        row, activity = divmod(beam.steps.items[place], ids)
        if activity == END:
            offer(beam.finished, beam.steps.scores[place] / beam.penalties[depth], first + row)
    if depth == len(beam.penalties) - 1:
        return
    floor = _floor(beam, tree)
    for place in range(steps):
        row, activity = divmod(beam.steps.items[place], ids)
        if activity != END and beam.steps.scores[place] >= floor:
            number = child(tree, first + row, activity, np.float64(probabilities[row, activity]))
            tree.nodes[number]["hypothesis"] = True


@inlined
def _offer_steps(steps: Ranking, so_far: float, probabilities: Floats, first_item: int) -> None:
    least = max(math.exp(steps.scores[-1] - so_far), NEGLIGIBLE)
    for activity in range(len(probabilities)):
        probability = np.float64(probabilities[activity])
        if probability > least:
            offer(steps, so_far + math.log(probability), first_item + activity)
            least = max(math.exp(steps.scores[-1] - so_far), NEGLIGIBLE)


@inlined
def _floor(beam: Beam, tree: Tree) -> float:
    """Below this log-probability a hypothesis can neither win nor become an alternative.

    It can only lose probability, so at best it keeps what it has up to the length limit.
    """
    if not filled(beam.finished):
        return -math.inf
    to_win: float = beam.finished.scores[0] * beam.penalties[-1]
    return min(to_win, float(tree.nodes[beam.finished.items[0]]["log_ending"]) - ALTERNATIVE_GAP)


@inlined
def outcome(beam: Beam) -> Ranking:
    """The best suffixes. A beam that is caught in a loop gives the best places to have left it."""
    return beam.finished if filled(beam.finished) else beam.reserve
