"""The record in each state partition that says how far its input has been answered."""

from typing import Self

import msgspec

from model.errors import UserError

MARKER_KEY = b"!marker"
SCHEMA = 1


class Position(msgspec.Struct, frozen=True):
    offset: int  # the next one to read
    # Kafka's id of the topic, which a recreated one does not keep. None is never compared.
    topic_id: str | None = None


class _Versioned(msgspec.Struct):
    schema: int


class Marker(msgspec.Struct, frozen=True):
    partitions: int
    events: Position
    inbox: Position
    state_id: str | None = None  # the state topic's id when this was written
    state_first: int = 0  # and its first offset, so that a loss is reported once
    schema: int = SCHEMA

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, data: bytes) -> Self:
        try:
            if (schema := msgspec.json.decode(data, type=_Versioned).schema) > SCHEMA:
                raise UserError(
                    f"The state topic is in format {schema}, and this release reads up to "
                    f"{SCHEMA}. Upgrade aston-monitor."
                )
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise UserError(
                f"The state topic's marker is unreadable ({error}). `aston reset` starts afresh."
            ) from None
