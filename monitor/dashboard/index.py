"""Search, sorting and paging. Each takes a pass or two over a column."""

import re
from collections.abc import Iterator
from itertools import repeat
from operator import contains
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from model.events import SECOND, to_time
from monitor.dashboard.case import Case

MAX_PAGE = 500
NUMBERS = ("attention", "started", "last_event", "events", "confidence", "finish", "latest_finish")
FREE, OPEN, FINISHED = range(3)

Sort = Literal[
    "attention", "case", "activity", "started", "last_event", "events", "confidence", "finish"
]
Slots = NDArray[np.intp]
Numbers = NDArray[np.float64]


class Query(msgspec.Struct, forbid_unknown_fields=True):
    state: Literal["open", "finished"] = "open"
    q: Annotated[str, msgspec.Meta(max_length=1000)] = ""
    only: Literal["alerting", "late"] | None = None
    activity: str | None = None
    rule: str | None = None
    sort: Sort = "attention"
    order: Literal["asc", "desc"] = "asc"
    offset: Annotated[int, msgspec.Meta(ge=0)] = 0
    limit: Annotated[int, msgspec.Meta(ge=1, le=MAX_PAGE)] = 50


class Index:
    """One row for each case, in a slot that is the case's for as long as it is held."""

    def __init__(self) -> None:
        self._slots: dict[Case, int] = {}
        self._free: list[int] = []
        self._numbers = np.empty((len(NUMBERS), 0))
        self._states = np.empty(0, np.int8)
        self._cases, self._names, self._labels, self._texts = (np.empty(0, object),) * 4
        self._by_name: Slots = np.empty(0, np.intp)

    def put(self, case: Case, with_lifecycle: bool) -> None:
        if (slot := self._slots.get(case)) is None:
            slot = self._slots[case] = self._take_slot()
            self._cases[slot], self._names[slot] = case, _natural(case.case_id)
        last = case.steps[-1]
        self._labels[slot] = here = last.label(with_lifecycle)
        self._texts[slot] = f"{case.case_id}\n{here}\n{last.resource or ''}".casefold()
        self._states[slot] = FINISHED if case.outcome else OPEN
        self._numbers[:, slot] = _numbers(case)

    def remove(self, case: Case) -> None:
        slot = self._slots.pop(case)
        self._states[slot] = FREE
        self._cases[slot] = self._texts[slot] = None
        self._free.append(slot)

    def count(self, query: Query, now: int) -> int:
        return len(self._matching(query, now))

    def select(self, query: Query, now: int, whole: bool = False) -> tuple[int, list[Case]]:
        """How many cases match, and the page that was asked for or the whole list."""
        slots = self._matching(query, now)
        start, stop = (0, len(slots)) if whole else (query.offset, query.offset + query.limit)
        keys = self._keys(query.sort, slots) * (-1 if query.order == "desc" else 1)
        keys[np.isnan(keys)] = np.inf  # what is not known comes last either way
        return len(slots), list(self._cases[slots[ranked(keys, start, stop)]])

    def _matching(self, query: Query, now: int) -> Slots:
        chosen = self._states == (OPEN if query.state == "open" else FINISHED)
        if query.only == "alerting" or query.rule is not None:
            chosen &= self._column("attention") < ALERTING
        if query.only == "late":
            chosen &= self._column("latest_finish") < now
        slots = np.flatnonzero(chosen)
        if query.activity is not None:
            slots = slots[self._labels[slots] == np.array(query.activity, object)]
        if wanted := query.q.strip().casefold():
            slots = _where(slots, map(contains, self._texts[slots].tolist(), repeat(wanted)))
        if query.rule is not None:
            slots = _where(slots, (_breaks(case, query.rule) for case in self._cases[slots]))
        return slots

    def _keys(self, sort: Sort, slots: Slots) -> Numbers:
        if sort == "case":
            return self._name_ranks()[slots]
        if sort == "activity":
            labels = self._labels[slots].tolist()
            ranks = {name: rank for rank, name in enumerate(sorted(set(labels), key=_natural))}
            return np.fromiter(map(ranks.__getitem__, labels), float, len(labels))
        return self._column(sort)[slots]

    def _name_ranks(self) -> Numbers:
        # Few names have changed since the last time, and a stable sort of sorted data is one pass.
        order = np.append(self._by_name, np.arange(len(self._by_name), len(self._names)))
        self._by_name = order[np.argsort(self._names[order], kind="stable")]
        ranks = np.empty(len(order))
        ranks[self._by_name] = np.arange(len(order))
        return ranks

    def _column(self, name: str) -> Numbers:
        return self._numbers[NUMBERS.index(name)]  # type: ignore[no-any-return]

    def _take_slot(self) -> int:
        if not self._free:
            size = len(self._states)
            more = size // 2 + 1024
            self._numbers = np.pad(self._numbers, ((0, 0), (0, more)))
            self._states = np.pad(self._states, (0, more), constant_values=FREE)
            self._cases, self._names, self._labels, self._texts = (
                np.append(column, np.full(more, "", object))
                for column in (self._cases, self._names, self._labels, self._texts)
            )
            self._free = list(reversed(range(size, size + more)))
        return self._free.pop()


def ranked(keys: Numbers, start: int, stop: int) -> Slots:
    """`argsort(keys, kind="stable")[start:stop]`, sorting only the keys that fall in that range."""
    stop = min(stop, len(keys))
    if start >= stop:
        return np.empty(0, np.intp)
    least, most = np.partition(keys, [start, stop - 1])[[start, stop - 1]]
    below = keys < least
    between = np.flatnonzero(~below & (keys <= most))
    skipped = int(below.sum())
    ordered: Slots = between[np.argsort(keys[between], kind="stable")]
    return ordered[start - skipped : stop - skipped]


# Each raised alert moves a case ahead by more than any two times differ, in seconds.
PER_ALERT = -1e13
ALERTING = PER_ALERT / 2


def _numbers(case: Case) -> tuple[float, ...]:
    """Attention goes to the most alerts, then the newest alert, then the earliest finish."""
    outlook, last = case.outlook, case.steps[-1].time
    _, finish, latest_finish = (outlook and outlook.finish) or (np.nan,) * 3
    if case.outcome:
        attention = -last / SECOND
    elif raised := case.alerts and case.alerts.raised:
        newest = max(to_time(alert.raised_at) if alert.raised_at else 0 for alert in raised)
        attention = PER_ALERT * len(raised) - newest / SECOND
    else:
        attention = (last if finish != finish else finish) / SECOND
    confidence = outlook.confidence if outlook else np.nan
    return attention, case.steps[0].time, last, case.position, confidence, finish, latest_finish


def _natural(text: str) -> str:
    """A key that puts "Case 9" before "Case 10"."""
    return re.sub(r"[0-9]+", lambda run: f"0{chr(len(run[0]))}{run[0]}", text.casefold())


def _breaks(case: Case, rule: str) -> bool:
    return any(alert.rule == rule for alert in case.alerts.raised) if case.alerts else False


def _where(slots: Slots, chosen: Iterator[bool]) -> Slots:
    return slots.compress(np.fromiter(chosen, bool, len(slots)))
