"""The prefixes of a split that are tested."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import NamedTuple

from model.evaluation.splits import Split
from model.events import Trace, label
from model.remaining import goal_of, seconds_until

BATCH = 1024


class Alphabet:
    """Spells activities as one character each, which is what edit distances are fastest on."""

    def __init__(self, with_lifecycle: bool) -> None:
        self._with_lifecycle = with_lifecycle
        self._letters: defaultdict[str, str] = defaultdict(map(chr, count()).__next__)

    def labels(self, trace: Trace) -> list[str]:
        return [label(event, self._with_lifecycle) for event in trace.events]

    def spell(self, labels: Iterable[str]) -> str:
        return "".join(map(self._letters.__getitem__, labels))


class Prefix(NamedTuple):
    trace: Trace
    labels: list[str]  # of the whole trace
    spelling: str  # of the whole trace
    length: int
    is_first: bool  # among the tested prefixes of its case
    remaining: float | None  # seconds to the end or the milestone, if the log shows it
    is_waiting: bool  # whether that is a later event

    @property
    def is_open(self) -> bool:
        """Whether the log holds a further event of this case."""
        return self.length < len(self.labels)

    @property
    def shows_next(self) -> bool:
        """Whether the log tells what came next, be it an event or the end."""
        return self.is_open or self.trace.finished


def batches(split: Split, alphabet: Alphabet, milestone: str | None) -> Iterator[list[Prefix]]:
    prefixes = _prefixes(split, alphabet, milestone)
    while batch := list(islice(prefixes, BATCH)):
        yield batch


def _prefixes(split: Split, alphabet: Alphabet, milestone: str | None) -> Iterator[Prefix]:
    for trace in split.test:
        labels = alphabet.labels(trace)
        spelling = alphabet.spell(labels)
        times = remaining_times(trace, milestone)
        first = split.untested(trace) + 1
        for length in range(first, len(labels) + 1):
            remaining = times[length - 1] if length <= len(times) else None
            yield Prefix(
                trace, labels, spelling, length, length == first, remaining, length < len(times)
            )


def remaining_times(trace: Trace, milestone: str | None) -> list[float]:
    """Seconds from each event up to the goal to that goal. Empty if that is yet to come."""
    goal = goal_of(trace, milestone)
    if goal is None:
        return []
    times: list[float] = seconds_until(trace, trace.events[goal].time)[: goal + 1].tolist()
    return times
