"""`aston predict`: the engine between a file and the terminal."""

import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from model.errors import UserError
from model.event_message import MAX_MESSAGE_BYTES, BadEvent
from model.events import Trace, stream_order
from model.logs.source import open_source
from model.logs.text import open_text
from model.logs.unfinished import end_of_log
from monitor.engine.answers import Answerer
from monitor.engine.offline import BATCH, OfflineRun, open_rows
from monitor.engine.rows import RowWriter
from monitor.mapping import event_reader
from monitor.messages import encode

CHUNK_BYTES = 32 * 1024
STREAM_ONLY_COLUMNS = ("schema", "run", "alerts")


def predict_traces(answerer: Answerer, traces: list[Trace], out: BinaryIO) -> None:
    """What the worker would publish if these were replayed."""
    try:
        for message in OfflineRun(answerer).predict(stream_order(traces)):
            out.write(encode(message) + b"\n")
    except BadEvent as error:
        raise UserError(error.detail) from None


def predict_lines(
    answerer: Answerer, batches: Iterable[list[bytes]], out: BinaryIO, report: Callable[[str], None]
) -> None:
    """An event message a line, in the order given. As in the worker, a bad one stops nothing."""
    run, read = OfflineRun(answerer), event_reader(answerer.settings)
    number = rejected = 0
    for lines in batches:
        for line in lines:
            number += 1
            try:
                if line.strip(b" \t\r\n\x1a") and (incoming := read(line)):
                    run.add(*incoming)
            except BadEvent as error:
                rejected += 1
                report(f"Line {number} is rejected ({error.reason}). {error.detail}")
        out.writelines(encode(message) + b"\n" for message in run.answer())
        out.flush()
    if rejected:
        raise UserError(f"{rejected:,} of the lines could not be used; the others were answered.")


def file_lines(path: Path, encoding: str | None) -> Iterator[list[bytes]]:
    """A file that cannot be read is refused at once, before any output is begun."""
    with open_source(path) as stream:
        text = open_text(stream.read(), encoding)
    return iter(lambda: [line.encode() for line in islice(text, BATCH)], [])


def piped_lines(source: io.BufferedIOBase) -> Iterator[list[bytes]]:
    """Whole lines as soon as they are there, so that a pipe is answered without waiting."""
    rest = b""
    while chunk := source.read1(CHUNK_BYTES):
        *lines, rest = (rest + chunk).split(b"\n")
        yield lines
        rest = rest[: 2 * MAX_MESSAGE_BYTES]  # still too large, and so rejected
    yield [rest]


def open_case_table(answerer: Answerer, traces: list[Trace]) -> Iterator[list[object]]:
    """The header, then a row for each unfinished case, as of the log's last event."""
    columns = [name for name in RowWriter(answerer).columns if name not in STREAM_ONLY_COLUMNS]
    yield list(columns)
    for row in open_rows(answerer, [t for t in traces if not t.finished], end_of_log(traces)):
        yield [_cell(row[name]) for name in columns]


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds").replace("+00:00", "Z")
    return "" if value is None else value
