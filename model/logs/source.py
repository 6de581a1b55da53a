"""The bytes of a file, plain or gzipped, within limits."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from model.errors import UserError

MAX_BYTES = 4 * 2**30
# Public logs shrink up to 60 times. A small file may shrink more without harm.
MAX_EXPANSION = 200
SMALL = 32 * 2**20


def check_size(size: int, packed: int) -> None:
    """Refuse content of `size` bytes that was unpacked from `packed` bytes."""
    if size > MAX_BYTES:
        raise UserError(f"it holds more than the limit of {MAX_BYTES // 2**30} GiB.")
    if size > max(SMALL, MAX_EXPANSION * packed):
        raise UserError(f"it expands to more than the limit of {MAX_EXPANSION} times its size.")


class _Metered(io.RawIOBase):
    """Counts the bytes read through it. `packed` is the meter on the gzip that they come from."""

    def __init__(self, stream: io.BufferedIOBase, packed: "_Metered | None" = None) -> None:
        self._stream = stream
        self._packed = packed or self
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self.size += count
        check_size(self.size, self._packed.size)
        return count


@contextmanager
def open_source(path: Path) -> Iterator[io.BufferedReader]:
    """The file's content. A `UserError` raised inside the block gets the file's name in front."""
    try:
        with path.open("rb") as file:
            check_size(size := path.stat().st_size, size)
            meter = _Metered(file)
            if file.peek(2).startswith(b"\x1f\x8b"):
                meter = _Metered(gzip.GzipFile(fileobj=meter), packed=meter)
            yield io.BufferedReader(meter, 2**16)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path}: the gzip is damaged or cut short ({error}).") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
