"""The predictions of a batch, packed flat so that Python can unpack them in a few calls."""

from typing import NamedTuple

import numpy as np

from model.kernels.arrays import Doubles, Ints, Longs, ints
from model.kernels.compiling import inlined, kernel

ACTIVITIES, LISTS, NUMBERS = range(3)


class Results(NamedTuple):
    activities: Ints  # lists of activities, end to end
    cuts: Longs  # 0, then where each list ends
    numbers: Doubles
    sizes: Longs  # how much there is of ACTIVITIES, LISTS and NUMBERS


def make_results(lists: int, entries: int) -> Results:
    """Room for so many lists, of so many activities and numbers in all."""
    cuts, sizes = np.zeros(1 + lists, np.int64), np.zeros(3, np.int64)
    return Results(ints(entries), cuts, np.zeros(entries), sizes)


@kernel
def put_list(results: Results, activities: Ints) -> None:
    first = results.sizes[ACTIVITIES]
    for position in range(len(activities)):
        results.activities[first + position] = activities[position]
    results.sizes[LISTS] += 1
    results.cuts[results.sizes[LISTS]] = results.sizes[ACTIVITIES] = first + len(activities)


@kernel
def put_number(results: Results, number: float) -> None:
    results.numbers[results.sizes[NUMBERS]] = rounded(number)
    results.sizes[NUMBERS] += 1


def rounded_in_python(number: float) -> float:
    """To four significant digits, or to a whole number if that has more."""
    scale = 1.0
    while 0 < number * scale < 1000 and scale < 1e300:
        scale *= 10
    return float(np.rint(number * scale) / scale)


rounded = inlined(rounded_in_python)
