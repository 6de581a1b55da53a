"""What the engine hands back."""

import base64
from dataclasses import dataclass, field

from model.event_message import MAX_MESSAGE_BYTES, BadEvent
from monitor.engine.journal import Record
from monitor.messages import SCHEMA, RejectedMessage, Source, encode

MAX_KEY_BYTES = 4096


@dataclass(slots=True)
class Outputs:
    """Records for each topic. All of them must be published together, or none."""

    predictions: list[Record] = field(default_factory=list)
    rejected: list[Record] = field(default_factory=list)
    cases: list[Record] = field(default_factory=list)
    alerts: list[Record] = field(default_factory=list)
    open_cases: list[Record] = field(default_factory=list)
    state: list[Record] = field(default_factory=list)
    forwarded: list[tuple[int, bytes, bytes]] = field(default_factory=list)  # partition first


def rejection(error: BadEvent, key: bytes, value: bytes, source: Source | None) -> Record:
    message: RejectedMessage = {
        "schema": SCHEMA,
        "reason": error.reason,
        "detail": error.detail,
        "source": source,
        "value_base64": base64.b64encode(value[:MAX_MESSAGE_BYTES]).decode(),
        "truncated": len(value) > MAX_MESSAGE_BYTES,
    }
    return key[:MAX_KEY_BYTES], encode(message)
