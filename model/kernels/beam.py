"""Beam search, one level of the tree at a time.

The beam keeps the most probable steps from its hypotheses, the end among them. Of those that end,
the highest log-probability / ((5 + length) / 6) ** alpha wins. That is exact for as long as the
beam has room for every step. Once it is crowded, three rules decide what its room is spent on:
REPEAT, GAP and SIDE_EXIT.
"""

import math
from typing import NamedTuple

import numpy as np

from model.features import END
from model.kernels.arrays import Doubles, Floats, aligned, padded
from model.kernels.compiling import inlined, kernel
from model.kernels.ranking import Ranking, clear, filled, make_ranking, offer
from model.kernels.tree import Tree, child
from model.kernels.vectors import LANES, floats, larger, load, store

MOST_SUFFIXES = 5  # the winner and its alternatives
# A step counts for this share of its probability if another hypothesis takes the same step with
# more. Otherwise one loop, entered at different times, fills the beam and crowds out its exits.
REPEAT = 1 / 7
# What is this much less probable than a known ending is dropped. Normalisation alone would reward
# going round a likely loop until the length limit.
GAP = math.log(50)
# An ending does not win if it is this unlikely while another step is twice as likely. Where paths
# fan out, a rare early exit outscores each of them, and yet most cases go on.
SIDE_EXIT, LEAD = math.log(1 / 4), math.log(2)
NEGLIGIBLE = 1e-20  # less than this is the padding of the probabilities, or as good as


class Beam(NamedTuple):
    penalties: Doubles  # by length, up to the longest suffix allowed
    side_exit: float
    peaks: Floats  # [ids]: each activity's best step
    steps: Ranking  # of row * ids + activity
    winner: Ranking  # of the nodes at which the beam chose to end
    endings: Ranking  # of all its nodes
    likeliest: Ranking  # the same, not normalised
    suffixes: Ranking  # the outcome: the winner, then its alternatives


def make_beam(width: int, alpha: float, ids: int, limit: int) -> Beam:
    return Beam(
        penalties=np.array([((5 + length) / 6) ** alpha for length in range(limit + 1)]),
        side_exit=SIDE_EXIT if alpha else -math.inf,
        peaks=aligned(padded(ids)),
        steps=make_ranking(width),
        winner=make_ranking(1),
        endings=make_ranking(2 * MOST_SUFFIXES),
        likeliest=make_ranking(1),
        suffixes=make_ranking(min(width, MOST_SUFFIXES)),
    )


@inlined
def begin(beam: Beam) -> None:
    clear(beam.winner)
    clear(beam.endings)
    clear(beam.likeliest)
    clear(beam.suffixes)


@kernel
def extend_beam(
    beam: Beam, tree: Tree, probabilities: Floats, first: int, crowded: np.bool_
) -> np.bool_:
    """Ends or extends the hypotheses that lead the level at `first`. Returns `crowded` anew."""
    rows = _score_endings(beam, tree, probabilities, first)
    if not rows:
        return crowded
    _choose_steps(beam, tree, probabilities[:rows], first)
    steps, depth = filled(beam.steps), tree.nodes[first]["depth"]
    # A beam of one has no room to spend: it is argmax.
    crowded |= 1 < steps == len(beam.steps.items)
    floor = beam.likeliest.scores[0] - GAP if crowded else -math.inf
    best = tree.nodes[first]["log_probability"] + math.log(beam.steps.scores[0])
    least_to_win = max(floor, min(beam.side_exit, best - LEAD)) if crowded else -math.inf
    for place in range(steps):
        row, activity = divmod(beam.steps.items[place], len(beam.peaks))
        node, probability = tree.nodes[first + row], np.float64(probabilities[row, activity])
        if activity == END:
            if node["log_ending"] >= least_to_win:
                offer(beam.winner, node["log_ending"] / beam.penalties[depth], first + row)
        elif depth + 1 < len(beam.penalties) and (
            probability >= math.exp(floor - node["log_probability"])
        ):
            tree.nodes[child(tree, first + row, activity, probability)]["hypothesis"] = True
    return crowded


@inlined
def _score_endings(beam: Beam, tree: Tree, probabilities: Floats, first: int) -> int:
    """Returns the number of hypotheses, which come first in their level."""
    rows = 0
    while rows < len(probabilities) and tree.nodes[first + rows]["hypothesis"]:
        node = tree.nodes[first + rows]
        ending = node["log_probability"] + math.log(np.float64(probabilities[rows, END]))
        node["log_ending"] = ending
        offer(beam.likeliest, ending, first + rows)
        if ending >= beam.likeliest.scores[0] - GAP:
            offer(beam.endings, ending / beam.penalties[node["depth"]], first + rows)
        rows += 1
    return rows


@inlined
def _choose_steps(beam: Beam, tree: Tree, probabilities: Floats, first: int) -> None:
    """Ranks the steps by their probability as a multiple of the first hypothesis's."""
    peaks, steps, level = beam.peaks, beam.steps, tree.nodes[first:]
    for row in range(len(probabilities)):
        level[row]["share"] = math.exp(level[row]["log_probability"] - level[0]["log_probability"])
    for j in range(0, len(peaks), LANES):
        peak = floats(0.0)
        for row in range(len(probabilities)):
            peak = larger(peak, load(probabilities[row], j) * level[row]["share"])
        store(peaks, j, peak)
    clear(steps)
    for activity in range(len(peaks)):
        if peaks[activity] > max(steps.scores[-1], NEGLIGIBLE):
            for row in range(len(probabilities)):
                step = probabilities[row, activity] * level[row]["share"]
                worth = REPEAT if activity != END and step < peaks[activity] else 1.0
                offer(steps, step * worth, row * len(peaks) + activity)


@kernel
def conclude(beam: Beam, tree: Tree) -> None:
    """Fills `suffixes`. A beam that never chose to end gives the best place to have done so."""
    best = beam.winner if filled(beam.winner) else beam.endings
    score, winner = best.scores[0], best.items[0]
    offer(beam.suffixes, score, winner)
    floor = beam.likeliest.scores[0] - GAP
    for place in range(filled(beam.endings)):
        number, rival = beam.endings.items[place], beam.endings.scores[place]
        if number != winner and rival <= score and tree.nodes[number]["log_ending"] >= floor:
            offer(beam.suffixes, rival, number)
