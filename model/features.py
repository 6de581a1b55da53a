"""The one encoder of events into numbers, for training and for serving."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numba import njit
from numpy.typing import NDArray

from model.events import SECOND, Event, Scalar, label

UNKNOWN = 0  # as an input. Among the network's outputs the same id is the end of the case.
END = 0
ACTIVITY, RESOURCE = 0, 1  # columns of `Inputs.ids`; the categorical attributes follow
DAY = 86_400 * SECOND
WEEK = 7 * DAY
YEAR = 31_556_952 * SECOND
TIME_FEATURES = 11
LIMIT = 6.0  # standard deviations: what lies further out tells the network nothing more

Span = tuple[list[Event], int, int]  # a case's events, and the start and stop of those to encode


class Inputs(NamedTuple):
    ids: NDArray[np.int32]  # [events, 2 + categorical attributes]
    floats: NDArray[np.float32]  # [events, TIME_FEATURES + 2 * numeric attributes]


class Features(msgspec.Struct, frozen=True, dict=True):
    """Vocabularies and scales. A vocabulary's first name has the id 1."""

    with_lifecycle: bool
    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    vocabularies: list[list[str]]  # one for each column of ids
    tick: float  # microseconds: gaps much shorter than this all look alike
    centres: list[float]  # one for each column of floats
    gains: list[float]

    @cached_property
    def indexes(self) -> list[dict[str, int]]:
        return [{name: id_ for id_, name in enumerate(names, 1)} for names in self.vocabularies]

    @cached_property
    def _scales(self) -> NDArray[np.float64]:
        return np.array([self.centres, self.gains], np.float64)

    def check(self) -> None:
        """Raises ValueError if the parts do not fit each other."""
        floats = TIME_FEATURES + 2 * len(self.numeric)
        if len(self.vocabularies) != 2 + len(self.categorical):
            raise ValueError("the vocabularies do not fit the attributes")
        if not (len(self.centres) == len(self.gains) == floats and self.tick > 0):
            raise ValueError("the scales do not fit the attributes")

    def activity_id(self, event: Event) -> int:
        return self.indexes[ACTIVITY].get(label(event, self.with_lifecycle), UNKNOWN)

    def encode(self, spans: Sequence[Span]) -> Inputs:
        """One row for each event of each span. A row depends only on its own case's past."""
        ids, raw = self.measure(spans)
        return Inputs(ids, _standardise(raw, self._scales))

    def measure(self, spans: Sequence[Span]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The ids, and the floats before scaling, with NaN for a missing number."""
        activities, resources = self.indexes[:2]
        with_lifecycle = self.with_lifecycle
        flat: list[int] = []
        for events, start, stop in spans:
            began = events[0].time
            previous = events[start - 1].time if start else began
            for position in range(start, stop):
                event = events[position]
                activity = activities.get(label(event, with_lifecycle), UNKNOWN)
                resource = resources.get(event.resource or "", UNKNOWN)
                flat += (activity, resource, event.time, previous, began, position)
                previous = event.time
        ids, floats = _split(np.array(flat, np.int64).reshape(-1, 6), self.tick)
        if not (self.categorical or self.numeric):
            return ids, floats
        categories, numbers = self._attributes(spans)
        return np.hstack([ids, categories]), np.hstack([floats, numbers, np.isnan(numbers)])

    def _attributes(self, spans: Sequence[Span]) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        names = self.categorical + self.numeric
        columns = list(zip(self.categorical, self.indexes[2:], strict=True))
        categories, numbers = [], []
        for span in spans:
            for held in held_values(span, names):
                categories.append([ids.get(as_category(held[n]), UNKNOWN) for n, ids in columns])
                numbers.append([_signed_log(as_number(held[name])) for name in self.numeric])
        return (
            np.array(categories, np.int32).reshape(len(categories), len(self.categorical)),
            np.array(numbers, np.float64).reshape(len(numbers), len(self.numeric)),
        )


def held_values(span: Span, names: Sequence[str]) -> Iterable[dict[str, Scalar | None]]:
    """The attributes in force at each event of the span. The same dict is yielded each time."""
    events, start, stop = span
    held = {name: _latest(events, start, name) for name in names}
    for event in events[start:stop]:
        if event.attributes:
            held.update({n: event.attributes[n] for n in names if n in event.attributes})
        yield held


def _latest(events: list[Event], stop: int, name: str) -> Scalar | None:
    for position in reversed(range(stop)):
        attributes = events[position].attributes
        if attributes and name in attributes:
            return attributes[name]
    return None


def as_category(value: Scalar | None) -> str:
    """One spelling for a value that a file holds as text and a message as a number or a truth."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value)
    return text.lower() if text.lower() in ("true", "false") else text


def as_number(value: Scalar | None) -> float:
    """NaN for what is missing or no finite number."""
    try:
        number = math.nan if value is None else float(value)
    except (ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def _signed_log(number: float) -> float:
    return math.copysign(math.log1p(abs(number)), number)


@njit(cache=True)
def _split(rows: NDArray[np.int64], tick: float) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    ids = np.empty((len(rows), 2), np.int32)
    floats = np.empty((len(rows), TIME_FEATURES), np.float64)
    for i in range(len(rows)):
        ids[i, ACTIVITY], ids[i, RESOURCE], time, previous, began, position = rows[i]
        gap, age = max(time - previous, 0) / tick, max(time - began, 0) / tick
        floats[i, 0], floats[i, 1] = math.log1p(gap), math.log1p(age)
        floats[i, 2], floats[i, 3] = gap, age
        floats[i, 4] = math.log1p(position)
        for k, period in enumerate((DAY, WEEK, YEAR)):
            angle = 2 * math.pi * (time % period) / period
            floats[i, 5 + 2 * k], floats[i, 6 + 2 * k] = math.sin(angle), math.cos(angle)
    return ids, floats


@njit(cache=True)
def _standardise(raw: NDArray[np.float64], scales: NDArray[np.float64]) -> NDArray[np.float32]:
    floats = np.empty(raw.shape, np.float32)
    for i in range(raw.shape[0]):
        for k in range(raw.shape[1]):
            value = (raw[i, k] - scales[0, k]) * scales[1, k]
            floats[i, k] = 0.0 if math.isnan(value) else min(max(value, -LIMIT), LIMIT)
    return floats
