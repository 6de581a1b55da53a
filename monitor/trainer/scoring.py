"""Scoring published predictions when their case ends.

Each prediction names the event that it answers, so a case's later predictions tell what really
followed its earlier ones, and no second topic has to be joined.
"""

import sys
import zlib
from collections.abc import Iterator
from datetime import datetime

import msgspec

from model.evaluation.scores import similarity
from monitor.messages import Flag

# What waiting predictions may take, in words of 8 bytes: about 200 MB.
BUDGET = 25_000_000
WORDS_PER_PREDICTION = 32


class Published(msgspec.Struct, gc=False):
    """The fields of a prediction that scoring needs. The decoder skips the rest."""

    case_id: str
    run: str | None
    position: int
    activity: str
    timestamp: datetime
    model: str
    suffix: list[str]
    closed: bool
    flags: list[Flag]
    label: str | None = None


class Tally(msgspec.Struct, gc=False):
    predictions: int = 0
    similarity: float = 0  # the sum
    next_right: int = 0


class _Step(msgspec.Struct, gc=False):
    label: str
    time: float
    model: str
    suffix: tuple[str, ...]


class _Waiting(msgspec.Struct, gc=False):
    run: str | None
    position: int
    steps: list[_Step]
    words: int = 0


class Scorer:
    """Holds the predictions of open cases. Over its budget, it follows a random share of cases."""

    def __init__(self, budget: int = BUDGET) -> None:
        self.share = 1.0
        self._budget = budget
        self._cases: dict[str, _Waiting] = {}
        self._words = 0

    def add(self, message: Published) -> dict[str, Tally]:
        """If the message closes its case, how each version did on that case."""
        case_id = message.case_id
        case = self._cases.get(case_id)
        unfit = "partial" in message.flags or "backfilled" in message.flags
        if case and (unfit or (case.run, case.position + 1) != (message.run, message.position)):
            self.forget(case_id, case.run)  # what followed its predictions is not wholly known
            case = None
        if unfit or (case is None and (message.closed or _lot(case_id) >= self.share)):
            return {}
        if case is None:
            case = self._cases[case_id] = _Waiting(message.run, 0, [])
        self._append(case, message)
        if message.closed:
            self.forget(case_id, case.run)
            return _score(case.steps)
        if self._words > self._budget:
            self._thin()
        return {}

    def forget(self, case_id: str, run: str | None) -> None:
        if (case := self._cases.get(case_id)) and case.run == run:
            del self._cases[case_id]
            self._words -= case.words
            if self.share < 1 and self._words < self._budget / 4:
                self.share = min(self.share * 1.001, 1)

    def _append(self, case: _Waiting, message: Published) -> None:
        name, suffix = message.label or message.activity, tuple(map(sys.intern, message.suffix))
        step = _Step(
            sys.intern(name), message.timestamp.timestamp(), sys.intern(message.model), suffix
        )
        case.steps.append(step)
        case.position = message.position
        case.words += WORDS_PER_PREDICTION + len(suffix)
        self._words += WORDS_PER_PREDICTION + len(suffix)

    def _thin(self) -> None:
        """Dropping the oldest would leave only quick cases to score. A lot knows no duration."""
        self.share = share = self.share / 2
        for case_id, case in list(self._cases.items()):
            if _lot(case_id) >= share:
                self._words -= case.words
                del self._cases[case_id]


def _lot(case_id: str) -> float:
    return zlib.crc32(case_id.encode()) / 2**32


def _score(steps: list[_Step]) -> dict[str, Tally]:
    tallies: dict[str, Tally] = {}
    for step, actual in zip(steps[:-1], _continuations(steps), strict=False):
        tally = tallies.setdefault(step.model, Tally())
        tally.predictions += 1
        tally.similarity += similarity(step.suffix, actual)
        tally.next_right += list(step.suffix[:1]) == actual[:1]
    return tallies


def _continuations(steps: list[_Step]) -> Iterator[list[str]]:
    """For each step, the labels that came after the latest event known by then, in time order."""
    order = sorted(range(len(steps)), key=lambda index: steps[index].time)
    labels = [steps[index].label for index in order]
    places = {index: place for place, index in enumerate(order)}
    latest = 0
    for index in range(len(steps)):
        latest = max(latest, places[index])
        yield labels[latest + 1 :]
