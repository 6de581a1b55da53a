"""The format of `aston.inbox`, by which events reach the partition that holds their case."""

import zlib

import msgspec

from model.events import Event, Scalar
from monitor.engine.case import Origin
from monitor.engine.journal import VERSION, decode_versioned

# Kafka takes 1 MB by default, key and framing included.
MAX_RECORD_BYTES = 900_000

Fields = tuple[str, int, str | None, str | None, str | None, dict[str, Scalar] | None]


class Letter(msgspec.Struct, array_like=True):
    """One forwarded event or deletion, with its origin; or the history of a case, with none."""

    version: int
    case_id: str
    origin: Origin | None
    end: bool
    rows: list[Fields]

    @property
    def events(self) -> list[Event]:
        return [Event(*row) for row in self.rows]


_letters = msgspec.json.Decoder(Letter)


def seal(case_id: str, events: list[Event], end: bool, origin: Origin | None = None) -> bytes:
    rows = [msgspec.structs.astuple(event) for event in events]
    value = msgspec.json.encode(Letter(VERSION, case_id, origin, end, rows))
    return value if len(value) <= MAX_RECORD_BYTES else zlib.compress(value)


def unseal(value: bytes) -> Letter:
    return decode_versioned(_letters, zlib.decompress(value) if value[:1] == b"x" else value)
