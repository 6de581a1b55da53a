"""The two kernels that Python calls."""

import math
from typing import NamedTuple

import numpy as np

from model.features import END, UNKNOWN
from model.kernels.arrays import Doubles, Floats, Ints, Longs
from model.kernels.compiling import ONE, entry_point, inlined, kernel, widen
from model.kernels.decoder import Decoder, decode, recall, start
from model.kernels.encoder import Encoder, Ring, advance
from model.kernels.forecast import Forecaster, summarise
from model.kernels.ranking import Ranking, clear, filled, offer
from model.kernels.results import NUMBERS, Results, put_list, put_number
from model.kernels.search import GIVEN, Search, explore, follow
from model.kernels.timing import Timing, foretell, outlook
from model.kernels.tree import spell

# A job's columns. NEW events follow the ring's row LAST and go to the rows from FREE on. Where the
# cache is ahead of the prefix, NEW is negative.
LAST, NEW, FREE, LENGTH, SEED = range(5)
BEAM = -1  # as a `Plan.rule`
WORTH_LISTING = 0.01


class Plan(NamedTuple):
    rule: int  # BEAM, or how `follow` finds the suffix
    forecast: bool
    window: int
    next: Ranking
    chances: Ranking
    watched: Ints  # activities whose chance is always given
    first_shares: Doubles  # [ids]: how often a case begins with each


@entry_point
def predict_batch(
    jobs: Longs,
    ids: Ints,
    features: Floats,
    plan: Plan,
    encoder: Encoder,
    ring: Ring,
    decoder: Decoder,
    timing: Timing,
    search: Search,
    forecaster: Forecaster,
    results: Results,
) -> None:
    """For each job in turn: its suffixes and, if the plan has one, its forecast."""
    for size in range(len(results.sizes)):
        results.sizes[size] = 0
    first = 0
    for job in jobs:
        stop = first + max(job[NEW], 0)
        row = _reach(job, ids[first:stop], features[first:stop], encoder, ring)
        first = stop
        events, seed = min(job[LENGTH], plan.window), job[SEED] << 31 ^ job[LENGTH]
        recall(decoder.attention, ring, row, events)
        if plan.rule == BEAM or search.samples:
            start(decoder, ring, row)
            explore(search, decoder, events, seed)
        length = summarise(forecaster, search) if search.samples else 0
        path = forecaster.path[:length]
        if plan.rule != BEAM:
            start(decoder, ring, row)
        _put_suffixes(results, plan.rule, search, decoder, events, seed, path)
        if plan.forecast:
            put_list(results, path)
            _put_probabilities(results, plan, search.first_step, forecaster.chances)
            foretell(timing, ring, row)
            for seconds in outlook(timing, np.float64(search.first_step[END])):
                put_number(results, seconds)
            put_number(results, _expectedness(plan, decoder, ring, row, job[LENGTH]))


@entry_point
def foretell_one(
    job: Longs, ids: Ints, features: Floats, encoder: Encoder, ring: Ring, timing: Timing
) -> None:
    """Fills timing.seconds, without a search."""
    foretell(timing, ring, _reach(job, ids, features, encoder, ring))


@inlined
def _reach(job: Longs, ids: Ints, features: Floats, encoder: Encoder, ring: Ring) -> int:
    """The row of the prefix's last event."""
    row = advance(encoder, ring, job[LAST], job[FREE], ids, features)
    for _ in range(-job[NEW]):
        row = ring.parents[row]
    return row


@kernel
def _put_suffixes(
    results: Results,
    rule: int,
    search: Search,
    decoder: Decoder,
    events: int,
    seed: int,
    path: Ints,
) -> None:
    """Their number, then each one with its probability."""
    hypotheses, suffixes, suffix = search.beam.suffixes, 0, search.suffix
    count_at = results.sizes[NUMBERS]
    put_number(results, 0.0)
    if rule != BEAM:
        steps = path if rule == GIVEN else suffix
        length, log_probability = follow(decoder, events, rule, seed, steps)
        put_list(results, steps[:length])
        put_number(results, math.exp(log_probability))
        suffixes = 1
    for place in range(filled(hypotheses) if rule in (BEAM, GIVEN) else 0):
        node = widen(hypotheses.items[place])
        length = spell(search.tree, node, suffix)
        if rule == BEAM or not _equal(suffix[:length], path):
            put_list(results, suffix[:length])
            put_number(results, math.exp(search.tree.nodes[node]["log_ending"]))
            suffixes += 1
    results.numbers[count_at] = suffixes


@inlined
def _equal(one: Ints, other: Ints) -> bool:
    same = len(one) == len(other)
    for position in range(len(one)):
        same = same and one[position] == other[position]
    return same


@kernel
def _put_probabilities(results: Results, plan: Plan, first_step: Floats, chances: Doubles) -> None:
    """The likeliest next activities, the end, and the likeliest activities to come."""
    clear(plan.next)
    clear(plan.chances)
    for activity in range(1, len(chances)):
        if first_step[activity] >= WORTH_LISTING:
            offer(plan.next, np.float64(first_step[activity]), activity)
        if chances[activity] >= WORTH_LISTING:
            offer(plan.chances, chances[activity], activity)
    _put_ranking(results, plan.next)
    put_number(results, np.float64(first_step[END]))
    _put_ranking(results, plan.chances)
    for activity in plan.watched:
        put_number(results, chances[activity])


@kernel
def _put_ranking(results: Results, ranking: Ranking) -> None:
    places = filled(ranking)
    put_list(results, ranking.items[:places])
    for place in range(places):
        put_number(results, ranking.scores[place])


@kernel
def _expectedness(plan: Plan, decoder: Decoder, ring: Ring, row: int, length: int) -> float:
    """The probability of the prefix's last activity, from the events before it."""
    activity, events = ring.activities[row], min(length - 1, plan.window)
    if activity == UNKNOWN or events == 0:
        return float(plan.first_shares[activity])
    recall(decoder.attention, ring, widen(ring.parents[row]), events)
    start(decoder, ring, widen(ring.parents[row]))
    decode(decoder, ONE, events)
    return float(decoder.probabilities[0, activity])
