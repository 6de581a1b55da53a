"""The note that `aston reset` leaves in every partition of the state topic.

A reset deletes nothing from the output topics, which other people read. Our own readers use this
note to pass over what was written before it.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from model.errors import UserError

KEY = b"!reset"
VERSION = 1


class ResetMark(msgspec.Struct, frozen=True):
    time: datetime
    # For each output topic and partition, the first offset after the reset.
    starts: dict[str, dict[int, int]]
    version: int = VERSION

    def start(self, topic: str, partition: int) -> int:
        return self.starts.get(topic, {}).get(partition, 0)


def encode(mark: ResetMark) -> bytes:
    return msgspec.json.encode(mark)


def decode(value: bytes) -> ResetMark:
    fields = msgspec.json.decode(value)
    if fields["version"] > VERSION:
        raise UserError("The state topic was reset by a newer aston-monitor. Upgrade this one.")
    return msgspec.convert(fields, ResetMark, str_keys=True)


def last_reset(state_records: Iterable[Any]) -> ResetMark | None:
    marks = (decode(record.value) for record in state_records if record.key == KEY and record.value)
    return max(marks, key=lambda mark: mark.time, default=None)
