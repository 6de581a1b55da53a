"""A case, and the rules that say what an event means for it."""

from bisect import bisect_right
from collections.abc import Container
from enum import IntEnum
from functools import lru_cache
from operator import attrgetter

import msgspec
import pydantic_core

from model.events import Event, Scalar, is_named, latest_attribute
from model.predictor import Encoding, Request
from monitor.alerts.watch import Alarm
from monitor.messages import Source

INDEXED_FROM = 64  # events
SHARED_BYTES = 1024

Attributes = dict[str, Scalar]
_time, _event_id = attrgetter("time"), attrgetter("event_id")
_encode = msgspec.json.Encoder().encode


class Status(IntEnum):
    OPEN = 0
    ENDED = 1  # by an end activity, or in an export; a later event reopens it
    CLOSED = 2  # by `end: true`; a later event begins a new run
    EXPIRED = 3


class Origin(msgspec.Struct, array_like=True, gc=False):
    """Where and when an event was put on the input topic."""

    partition: int
    offset: int
    sent: int  # milliseconds since the epoch
    replayed: bool = False

    @property
    def source(self) -> Source:
        return {"partition": self.partition, "offset": self.offset}


class Case(msgspec.Struct, gc=False):
    case_id: str
    run: str | None
    events: list[Event]  # in time order; replaced, never changed, except by appending
    encoding: Encoding
    status: Status = Status.OPEN
    seen: int = 0  # the casebook's clock when something last arrived
    entries: int = 0  # in the journal
    reused: bool = False
    closer: Origin | None = None  # of the event marked `end`
    unmatched: list[Event] | None = None  # backfilled events that the feed has not brought
    alarms: dict[str, Alarm] | None = None
    shift: int = 0  # microseconds from the wall clock to a replayed case's own time
    wake: int | None = None  # when, in its own time, the alert timer looks at it next
    forgotten: bool = False
    ids: set[str | None] | None = None  # of its events, once it is too long to search

    @property
    def request(self) -> Request:
        return self.case_id, self.events, len(self.events), self.encoding

    def insert(self, event: Event, place: int | None = None) -> bool:
        """Put the event at `place`, or in time order after its ties. True if it was late."""
        events = self.events
        if event.attributes:
            shared = _shared(event.attributes, events[-1].attributes if events else None)
            event = msgspec.structs.replace(event, attributes=shared)
        if self.ids is not None:
            self.ids.add(event.event_id)
        if place is None and events and event.time < events[-1].time:
            place = bisect_right(events, event.time, key=_time)
        if place is None or place == len(events):
            events.append(event)
            return False
        self.events = [*events[:place], event, *events[place:]]
        self.encoding = Encoding()
        return True

    def has_id(self, event_id: str) -> bool:
        if self.ids is None:
            if len(self.events) < INDEXED_FROM:
                return event_id in map(_event_id, self.events)
            self.ids = set(map(_event_id, self.events))
        return event_id in self.ids


def _shared(attributes: Attributes, previous: Attributes | None) -> Attributes:
    """Feeds repeat attributes along a case and across cases. Held apart, they are most of it."""
    text = _encode(attributes)
    if previous is not None and attributes == previous and text == _encode(previous):
        return previous  # The texts tell 1 from true.
    return _decode_once(text) if len(text) <= SHARED_BYTES else attributes


@lru_cache(maxsize=16_384)
def _decode_once(text: bytes) -> Attributes:
    # This parser also holds each short string only once.
    attributes: Attributes = pydantic_core.from_json(text)
    return attributes


def is_repeat(case: Case, event: Event, end: bool, end_activities: Container[str]) -> bool:
    """Whether the case already has this event: by its id, or as the one that closed it."""
    if event.event_id is not None:
        return case.has_id(event.event_id)
    closes = (end and case.status is Status.CLOSED) or is_named(event, end_activities)
    return closes and any(
        known.time == event.time and _same_deed(known, event) for known in case.events
    )


def is_unchanged(case: Case, event: Event, watched: tuple[str, ...]) -> bool:
    """Whether the event leaves the watched fields and attributes as they stood before it."""
    before = case.events[: bisect_right(case.events, event.time, key=_time)]
    return bool(before) and all(_keeps(event, name, before) for name in watched)


def numbers_anew(case: Case, event: Event) -> bool:
    """Whether a closed case's first id is back after its end: ids may count from 1 in each run."""
    return (
        case.status is Status.CLOSED
        and event.event_id == case.events[0].event_id
        and event.time > case.events[-1].time
    )


def begins_new_run(case: Case, event: Event, origin: Origin | None) -> bool:
    if case.status is not Status.CLOSED or case.events[0].time < event.time <= case.events[-1].time:
        return False
    # The closing event may have overtaken this one by way of another partition.
    closer = case.closer
    overtaken = (
        origin is not None
        and closer is not None
        and origin.partition != closer.partition
        and origin.sent <= closer.sent
        and event.time <= case.events[-1].time
    )
    return not overtaken


def status_after(case: Case, end: bool, late: bool, end_activities: Container[str]) -> Status:
    """The status of a case that has just had an event inserted."""
    if end or case.status is Status.CLOSED:
        return Status.CLOSED
    if (late and case.status is Status.ENDED) or is_named(case.events[-1], end_activities):
        return Status.ENDED
    return Status.OPEN


def agree(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other


def _same_deed(one: Event, other: Event) -> bool:
    return (
        one.activity == other.activity
        and agree(one.lifecycle, other.lifecycle)
        and agree(one.resource, other.resource)
    )


def _keeps(event: Event, name: str, before: list[Event]) -> bool:
    if name in ("activity", "resource", "lifecycle"):
        return bool(getattr(event, name) == getattr(before[-1], name))
    value = latest_attribute([event], name)
    return value is None or value == latest_attribute(before, name)
