"""Reading past a header name that is not UTF-8.

Brokers take such a record, but kafka-python and aiokafka raise on it, at every attempt.
Their decoders in Python are alike, so one mend serves both.
"""

from collections.abc import Callable
from typing import Any


class _Forgiving(bytearray):
    """Its slices decode with replacement characters."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Forgiving(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def forgiving(read_record: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a batch's `_read_msg`, which moves on only once it has read a whole record."""

    def read(batch: Any) -> Any:
        try:
            return read_record(batch)
        except UnicodeDecodeError:
            batch._buffer = _Forgiving(batch._buffer)
            return read_record(batch)

    return read
