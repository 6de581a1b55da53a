"""Events and traces, as training, evaluation and serving all see them."""

from collections.abc import Container
from datetime import UTC, datetime, timedelta

import msgspec

Scalar = str | bool | int | float
SECOND = 1_000_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
LAST_TIME = (datetime(9999, 1, 1, tzinfo=UTC) - EPOCH) // MICROSECOND


# A worker holds millions of these. They cannot form cycles, so the collector need not visit them.
class Event(msgspec.Struct, frozen=True, gc=False):
    activity: str
    time: int  # microseconds since the epoch
    resource: str | None = None
    lifecycle: str | None = None  # lower case
    event_id: str | None = None
    # A value holds until a later event changes it, so a case's attributes ride on its first event.
    attributes: dict[str, Scalar] | None = None


class Trace(msgspec.Struct, frozen=True):
    """A case's events in time order. What follows an unfinished trace is not known."""

    case_id: str
    events: list[Event]
    finished: bool = True


def label(event: Event, with_lifecycle: bool) -> str:
    """The name under which a model knows this event's activity."""
    if with_lifecycle and event.lifecycle:
        return f"{event.activity}+{event.lifecycle}"
    return event.activity


def is_named(event: Event, names: Container[str]) -> bool:
    """Whether a setting such as the end activities names this event, with or without lifecycle."""
    return event.activity in names or label(event, with_lifecycle=True) in names


def latest_attribute(events: list[Event], name: str) -> Scalar | None:
    for event in reversed(events):
        if event.attributes and name in event.attributes:
            return event.attributes[name]
    return None


def has_lifecycles(traces: list[Trace]) -> bool:
    """Whether a log has several lifecycle values, which makes them part of its labels."""
    return len({event.lifecycle for trace in traces for event in trace.events} - {None}) > 1


def to_time(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def to_datetime(time: int) -> datetime:
    return EPOCH + MICROSECOND * time


def clamped_datetime(time: int) -> datetime:
    """For times that were computed, and may lie past the last that can be written."""
    return to_datetime(min(time, LAST_TIME))


def format_time(time: int) -> str:
    return to_datetime(time).isoformat().replace("+00:00", "Z")


def stream_order(traces: list[Trace]) -> list[tuple[str, Event, bool]]:
    """All cases interleaved in time order, as (case id, event, whether it ends its case)."""
    stream = [
        (trace.case_id, event, trace.finished and position == len(trace.events))
        for trace in traces
        for position, event in enumerate(trace.events, 1)
    ]
    stream.sort(key=lambda item: item[1].time)
    return stream
