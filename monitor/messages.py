"""The messages that the worker publishes. docs/messages.md describes them for users."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Final, Literal, NotRequired

import msgspec
from typing_extensions import TypedDict

from model.event_message import event_from_fields, event_message
from model.events import Event
from model.prediction import Alternative, Forecast, Strategy

SCHEMA: Final = 1
# Marks events whose times are long past, so that alerts judge them by the log's clock.
REPLAY_HEADER = ("aston-replay", b"1")
# Well under Kafka's default limit of 1 MB, even when the part's last event is the largest allowed.
PART_BYTES = 256 * 1024

encode = msgspec.json.Encoder().encode

Flag = Literal["late", "reopened", "reused_id", "partial", "backfilled"]
Outcome = Literal["ended", "expired"]
RuleKind = Literal["deadline", "chance", "surprise", "silence"]


class Source(TypedDict):
    """Where on the input topic an event was."""

    partition: int
    offset: int


class Step(TypedDict):
    activity: str
    lifecycle: str | None
    timestamp: datetime


class PredictionMessage(TypedDict):
    """The answer to one event."""

    schema: Literal[1]
    case_id: str
    run: str | None
    position: int
    activity: str
    lifecycle: NotRequired[str]
    label: NotRequired[str]
    resource: NotRequired[str]
    timestamp: datetime
    model: str
    strategy: Strategy
    suffix: list[str]
    probability: float
    alternatives: list[Alternative]
    forecast: Forecast | None
    closed: bool
    flags: list[Flag]
    source: Source | None
    history: NotRequired[list[Step]]


class RejectedMessage(TypedDict):
    """A message that could not be taken, and why."""

    schema: Literal[1]
    reason: str
    detail: str
    source: Source | None
    value_base64: str
    truncated: bool


class CaseMessage(TypedDict):
    """A finished case, or one part of a large one. The last for a case and run holds."""

    schema: Literal[1]
    case_id: str
    run: str | None
    outcome: Outcome
    flags: list[Flag]
    part: int
    parts: int
    events: list[dict[str, Any]]


class AlertMessage(TypedDict):
    """An alert being raised or cleared."""

    schema: Literal[1]
    id: str
    case_id: str
    run: str | None
    rule: str
    kind: RuleKind
    state: Literal["raised", "cleared"]
    timestamp: datetime
    summary: str
    evidence: dict[str, Any]


class OpenCaseRow(TypedDict):
    """One open case. Each of `cases.row_attributes` adds a field `attribute_<name>`."""

    schema: Literal[1]
    case_id: str
    run: str | None
    position: int
    started_at: datetime
    last_activity: str
    last_event_at: datetime
    next_activity: str | None
    next_probability: float | None
    expected_path: str
    earliest_finish: datetime
    expected_finish: datetime
    latest_finish: datetime
    deadline: datetime | None
    deadline_risk: float | None
    alerts: str
    partial: bool
    model: str


class FinishedCase(msgspec.Struct):
    case_id: str
    run: str | None
    outcome: Outcome
    flags: list[Flag]
    events: list[Event]


def case_parts(case: FinishedCase) -> list[bytes]:
    """The case as messages for `aston.cases`: nearly always one."""
    events = [event_message(case.case_id, event) for event in case.events]
    whole = _encode_part(case, events, 1, 1)
    if len(whole) <= PART_BYTES:
        return [whole]
    parts = list(_split(events))
    return [_encode_part(case, part, number, len(parts)) for number, part in enumerate(parts, 1)]


def _encode_part(case: FinishedCase, events: list[dict[str, Any]], part: int, parts: int) -> bytes:
    message: CaseMessage = {
        "schema": SCHEMA,
        "case_id": case.case_id,
        "run": case.run,
        "outcome": case.outcome,
        "flags": case.flags,
        "part": part,
        "parts": parts,
        "events": events,
    }
    return encode(message)


def _split(events: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    start = size = 0
    for stop, event in enumerate(events, 1):
        size += len(encode(event))
        if size >= PART_BYTES or stop == len(events):
            yield events[start:stop]
            start, size = stop, 0


class CaseAssembler:
    """Puts the parts on `aston.cases` together again."""

    _decode = msgspec.json.Decoder(CaseMessage).decode

    def __init__(self) -> None:
        self._begun: dict[str, list[Event]] = {}

    def add(self, value: bytes) -> FinishedCase | None:
        """The case, once its last part is there. Raises ValueError for a foreign message."""
        message = self._decode(value)
        case_id = message["case_id"]
        earlier = self._begun.pop(case_id, None)
        if message["part"] == 1:
            earlier = []
        if earlier is None:  # reading began in the middle of this case
            return None
        earlier += [event_from_fields(event, UTC)[1] for event in message["events"]]
        if message["part"] < message["parts"]:
            self._begun[case_id] = earlier
            return None
        return FinishedCase(case_id, message["run"], message["outcome"], message["flags"], earlier)
