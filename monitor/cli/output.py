"""Where a command's lines of JSON go."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

C1_CONTROL = re.compile(rb"\xc2([\x80-\x9f])")


class _Terminal(io.BufferedWriter):
    """JSON lets the C1 controls stand as they are, and some terminals obey them."""

    def write(self, line: Any) -> int:
        return super().write(C1_CONTROL.sub(lambda match: b"\\u%04x" % match[1][0], line))


@contextmanager
def json_output(path: Path | None = None) -> Iterator[BinaryIO]:
    """The file, or standard output. It is buffered even under PYTHONUNBUFFERED."""
    if path is not None:
        with path.open("wb") as file:
            yield file
    elif sys.stdout.isatty() or isinstance(sys.stdout.buffer, io.RawIOBase):
        writer = _Terminal if sys.stdout.isatty() else io.BufferedWriter
        with writer(io.FileIO(sys.stdout.fileno(), "w", closefd=False)) as file:
            yield file
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
