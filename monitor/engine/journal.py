"""The format of `aston.state`: for each case, a journal of what happened to it.

    key                     value
    e<number>:<case id>     an Entry; written once
    a<case id>              the case's Alarms; overwritten
    c                       the partition's Clock; overwritten
    !...                    the worker's own

Values are JSON arrays that begin with the format's version. Forgetting a case is a tombstone for
each of its keys. Compaction keeps the order of records, so reading them in order is enough.
"""

import sys
from enum import IntEnum
from typing import TypeVar

import msgspec

from model.errors import UserError
from model.events import Event, Scalar
from model.predictor import Encoding
from monitor.alerts.watch import Alarm
from monitor.engine.case import Case, Origin, Status
from monitor.engine.twins import match

VERSION = 1
CLOCK_KEY = b"c"

Record = tuple[bytes, bytes | None]
T = TypeVar("T")


class Kind(IntEnum):
    ARRIVED = 0  # an event from the feed
    REUSED = 1  # the same, beginning a new run of a known id
    LOADED = 2  # an event from an export
    MATCHED = 3  # the feed brought the twin of a loaded event
    DECIDED = 4  # only the status changed


class Entry(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    version: int
    run: str | None
    kind: Kind
    status: Status
    seen: int
    shift: int
    closer: Origin | None
    activity: str
    time: int
    resource: str | None
    lifecycle: str | None
    event_id: str | None
    attributes: dict[str, Scalar] | None
    place: int | None = None  # of a loaded event, among those that the case had by then


class Alarms(msgspec.Struct, array_like=True):
    version: int
    run: str | None
    alarms: dict[str, Alarm]


class Clock(msgspec.Struct, array_like=True):
    version: int
    milliseconds: int


_encode = msgspec.json.Encoder().encode
_entries = msgspec.json.Decoder(Entry)
_alarms = msgspec.json.Decoder(Alarms)
_clocks = msgspec.json.Decoder(Clock)
_NO_EVENT = Event("", 0)


def entry_record(
    case: Case, kind: Kind, event: Event = _NO_EVENT, place: int | None = None
) -> Record:
    """The case's next entry, which also holds its present status."""
    entry = Entry(
        *(VERSION, case.run, kind, case.status, case.seen, case.shift, case.closer),
        *msgspec.structs.astuple(event),
    )
    entry.place = place
    case.entries += 1
    return f"e{case.entries}:{case.case_id}".encode(), _encode(entry)


def alarms_record(case: Case) -> Record:
    return f"a{case.case_id}".encode(), _encode(Alarms(VERSION, case.run, case.alarms or {}))


def clock_record(milliseconds: int) -> Record:
    return CLOCK_KEY, _encode(Clock(VERSION, milliseconds))


def tombstones(case: Case) -> list[Record]:
    keys = [f"e{number}:{case.case_id}" for number in range(1, case.entries + 1)]
    if case.alarms is not None:
        keys.append(f"a{case.case_id}")
    return [(key.encode(), None) for key in keys]


class Restorer:
    """Rebuilds cases from the records of a state partition."""

    def __init__(self) -> None:
        self.cases: dict[str, Case] = {}
        self.clock = 0

    def add(self, key: bytes, value: bytes | None) -> None:
        if key.startswith(b"e"):
            number, _, case_id = key[1:].decode().partition(":")
            if value is None:
                self.cases.pop(case_id, None)
            else:
                self._apply(case_id, int(number), decode_versioned(_entries, value))
        elif value is not None and key.startswith(b"a"):
            stored = decode_versioned(_alarms, value)
            if (case := self.cases.get(key[1:].decode())) and case.run == stored.run:
                case.alarms = stored.alarms
        elif value is not None and key == CLOCK_KEY:
            self.clock = max(self.clock, decode_versioned(_clocks, value).milliseconds)

    def _apply(self, case_id: str, number: int, entry: Entry) -> None:
        case = self.cases.get(case_id)
        if number == 1:
            case = self.cases[case_id] = Case(case_id, entry.run, [], Encoding())
            case.reused = entry.kind is Kind.REUSED
        elif case is None or case.run != entry.run:
            return  # the rest of a forgotten case, which compaction has begun to remove
        case.entries, case.status, case.seen = number, entry.status, entry.seen
        case.shift, case.closer = entry.shift, entry.closer
        self.clock = max(self.clock, entry.seen)
        if entry.kind is not Kind.DECIDED:
            record_event(case, entry.kind, _event(entry), entry.place)


def record_event(case: Case, kind: Kind, event: Event, place: int | None = None) -> None:
    """Change the case's events as an entry of this kind says."""
    if kind is Kind.MATCHED:
        match(case, event)
        return
    case.insert(event, place)
    if place is not None:
        if case.unmatched is None:
            case.unmatched = []
        case.unmatched.append(case.events[place])


def decode_versioned(decoder: "msgspec.json.Decoder[T]", value: bytes) -> T:
    try:
        if not value.startswith(b"[%d," % VERSION):
            raise msgspec.DecodeError(f"it begins {value[:20]!r}")
        return decoder.decode(value)
    except msgspec.DecodeError as error:
        raise UserError(
            f"A record of the monitor's own is not in format version {VERSION} ({error}). A newer "
            "aston-monitor wrote it, or another program writes to the state or inbox topic."
        ) from None


def _event(entry: Entry) -> Event:
    return Event(
        sys.intern(entry.activity),
        entry.time,
        entry.resource and sys.intern(entry.resource),
        entry.lifecycle and sys.intern(entry.lifecycle),
        entry.event_id,
        entry.attributes,
    )
