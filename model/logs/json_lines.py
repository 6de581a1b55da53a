"""JSON lines: one event message a line, as on the input topic."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import tzinfo

from model.errors import UserError
from model.event_message import BadEvent, parse_event
from model.events import Event, Trace
from model.logs.grid import check_shape
from model.logs.log import Attribute, Log
from model.logs.text import open_text

BAD_TIME = "Its timestamp must be text in ISO 8601, such as 2024-03-04T09:00:00Z."
KINDS = {str: "text", bool: "boolean", int: "number", float: "number"}


def _messages(data: bytes, encoding: str | None, zone: tzinfo) -> Iterator[tuple[str, Event, bool]]:
    """Case id, event and end mark, in the order of the file."""
    for number, line in enumerate(open_text(data, encoding), 1):
        check_shape(number, 1)
        if text := line.strip(" \t\r\n\x1a\ufeff"):
            try:
                yield parse_event(text.encode(), zone)
            except BadEvent as error:
                # A log is read without the mapping, to which the worker's message would point.
                cause = BAD_TIME if "mapping." in error.detail else error.detail
                raise UserError(f"line {number} is no event message. {cause}") from None


def read_json_lines(data: bytes, encoding: str | None, zone: tzinfo) -> Log:
    """A trace is finished if it is marked with `end`."""
    cases: dict[str, list[tuple[Event, bool]]] = defaultdict(list)
    kinds: dict[str, str] = {}
    for case_id, event, end in _messages(data, encoding, zone):
        cases[case_id].append((event, end))
        for name, value in (event.attributes or {}).items():
            kinds.setdefault(name, KINDS[type(value)])
    if not cases:
        raise UserError("it holds no events.")
    traces = [trace for case_id, events in cases.items() for trace in _runs(case_id, events)]
    repeats = sum(map(len, cases.values())) - sum(len(trace.events) for trace in traces)
    return Log(
        traces,
        {"Format": "JSON lines", "Date format": "ISO 8601"},
        [Attribute(name, False, kind) for name, kind in kinds.items()],
        [f"Left out {repeats:,} lines that repeat an event_id of their case."] if repeats else [],
    )


def _runs(case_id: str, messages: list[tuple[Event, bool]]) -> Iterator[Trace]:
    """As in a stream, an event dated after an end starts a new case under the same id."""
    events: list[Event] = []
    seen: set[str] = set()
    ended = False
    for event, end in sorted(messages, key=lambda message: message[0].time):
        if ended and event.time > events[-1].time:
            yield Trace(case_id, events)
            events, seen, ended = [], set(), False
        ended |= end
        if event.event_id not in seen:
            events.append(event)
        if event.event_id is not None:
            seen.add(event.event_id)
    yield Trace(case_id, events, ended)
