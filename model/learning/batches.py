"""Batches without padding: sequences are sorted from long to short and packed step by step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from model.features import ACTIVITY, RESOURCE, UNKNOWN
from model.learning.examples import HORIZON, Examples

Ints = NDArray[np.int64]

# How often training shows a name as unknown. One that occurs RARE times is hidden half the time.
HIDDEN_ACTIVITIES = 0.01
HIDDEN_CATEGORIES = 0.1
RARE = 10


@dataclass(frozen=True)
class Batch:
    """Some cuts, each the last event of a prefix, and the whole cases that they lie in."""

    events: Ints  # [events]: rows of the examples, packed
    event_sizes: Ints  # how many cases reach each position
    event_weights: NDArray[np.float64]  # [events]: the share of its case's cuts that are here
    ids: Tensor  # [events, columns]
    floats: Tensor  # [events, columns]
    by_case: Tensor  # [events]: unpacks the events, case after case
    cuts: Tensor  # [cuts]: places among the packed events
    starts: Ints  # [cuts]: where the attention window begins among the unpacked events
    counts: Ints  # [cuts]: its length
    steps: Ints  # [steps]: rows of the examples whose successor is to be told, packed
    step_sizes: Ints  # how many suffixes reach each step
    previous: Tensor  # [steps]: the decoder's input


def shuffled_cuts(examples: Examples, together: int, random: np.random.Generator) -> Ints:
    """Every cut once. Up to `together` of a case stay side by side, to share its encoder pass."""
    groups = -(-examples.lengths // together)
    firsts = np.cumsum(groups) - groups
    group = firsts[examples.cases] + examples.positions % groups[examples.cases]
    return np.argsort(random.permutation(groups.sum())[group], kind="stable")


def endless_cuts(
    examples: Examples, size: int, together: int, random: np.random.Generator
) -> Iterator[Ints]:
    while True:
        cuts = shuffled_cuts(examples, together, random)
        yield from np.array_split(cuts, -(-len(cuts) // size))


def hiding_rates(examples: Examples) -> NDArray[np.float64]:
    """How often to show each id as unknown. The rare ones are most like those never seen."""
    rates = np.full(examples.ids.shape, HIDDEN_ACTIVITIES)
    for column, ids in enumerate(examples.ids.T[RESOURCE:], RESOURCE):
        rarity = RARE / (RARE + np.bincount(ids)[ids])
        rates[:, column] = HIDDEN_CATEGORIES + rarity * (1 - HIDDEN_CATEGORIES)
    return rates


def make_batch(
    examples: Examples,
    cuts: Ints,
    window: int,
    device: str = "cpu",
    hiding: tuple[NDArray[np.float64], np.random.Generator] | None = None,
) -> Batch:
    cases, case_of_cut, cut_counts = np.unique(
        examples.cases[cuts], return_inverse=True, return_counts=True
    )
    lengths, firsts = examples.lengths[cases], examples.starts[cases]
    event_sizes, case, position = _pack(lengths)
    events = firsts[case] + position
    unpacked = np.cumsum(lengths) - lengths
    by_case = np.empty_like(events)
    by_case[unpacked[case] + position] = np.arange(len(events))

    counts = cuts - firsts[case_of_cut] + 1
    step_sizes, cut, step = _pack(np.minimum(lengths[case_of_cut] - counts + 1, HORIZON))
    order = cut[: len(cuts)]
    starts, counts = unpacked[case_of_cut[order]], counts[order]
    places = by_case[starts + counts - 1]
    steps = cuts[cut] + step
    skipped = np.maximum(counts - window, 0)

    ids, previous = examples.ids[events], examples.ids[steps, ACTIVITY]
    if hiding:
        rates, random = hiding
        ids[random.random(ids.shape) < rates[events]] = UNKNOWN
        previous[: len(cuts)] = ids[places, ACTIVITY]
    return Batch(
        events=events,
        event_sizes=event_sizes,
        event_weights=(cut_counts / lengths)[case],
        ids=torch.as_tensor(ids, dtype=torch.int64, device=device),
        floats=torch.as_tensor(examples.floats[events], device=device),
        by_case=torch.as_tensor(by_case, device=device),
        cuts=torch.as_tensor(places, device=device),
        starts=starts + skipped,
        counts=counts - skipped,
        steps=steps,
        step_sizes=step_sizes,
        previous=torch.as_tensor(previous, dtype=torch.int64, device=device),
    )


def _pack(lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """How many sequences reach each step, and the sequence and the step of each packed place."""
    order = np.argsort(-lengths, kind="stable")
    sizes = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
    step = np.repeat(np.arange(len(sizes)), sizes)
    return sizes, order[np.arange(len(step)) - (np.cumsum(sizes) - sizes)[step]], step
