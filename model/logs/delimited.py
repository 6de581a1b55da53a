"""CSV, with any of the usual separators and with titles above its header."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat

from model.errors import UserError
from model.logs.grid import (
    CHUNK_ROWS,
    HEADER_ROWS,
    Chunk,
    Table,
    Wanted,
    check_shape,
    header_fit,
    table_of,
)
from model.logs.text import open_text

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}


def read_delimited(data: bytes, wanted: Wanted, encoding: str | None) -> Table:
    lines = open_text(data, encoding)
    head = [line.lstrip("\ufeff") for line in islice(lines, HEADER_ROWS)]
    if not any(map(str.strip, head)):
        raise UserError("it is empty.")
    places = [(start, separator) for start in range(len(head)) for separator in SEPARATORS]
    start, separator = max(places, key=lambda at: header_fit(_cells(head[at[0] :], at[1]), wanted))

    chunks = _chunks(chain(head[start:], lines), separator, start + 1)
    _, (header,) = next(chunks)
    check_shape(0, len(header))
    whole = data[-4:].rstrip(b"\0").endswith((b"\n", b"\r"))
    table = table_of(header, _aligned(chunks, len(header), whole), "line")
    table.facts = {
        "Format": "CSV",
        "Encoding": lines.encoding,
        "Separator": SEPARATORS[separator],
        "Header": f"line {start + 1}",
    }
    return table


def _cells(lines: list[str], separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return []


def _chunks(lines: Iterable[str], separator: str, first: int) -> Iterator[Chunk]:
    """The header alone, then the other rows."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = first
    for size in chain([1], repeat(CHUNK_ROWS)):
        numbers, rows = [], []
        try:
            for cells in islice(reader, size):
                numbers.append(number)
                rows.append(cells)
                number = first + reader.line_num
        except csv.Error as error:
            raise UserError(
                f"line {number} has a quote that is not closed or not doubled, "
                f"or too long a cell ({error})."
            ) from None
        if not rows:
            return
        check_shape(number - first, 1)
        yield numbers, rows


def _aligned(chunks: Iterator[Chunk], width: int, whole: bool) -> Iterator[Chunk]:
    """Rows may lack their last empty cells, or all end in a separator that the header lacks."""
    first = None
    number, count = 0, width
    for numbers, rows in chunks:
        if first and first[1] == width and set(map(len, rows)) == {width}:
            count = width
            yield numbers, rows
            continue
        kept = {}
        for place, cells in zip(numbers, rows, strict=True):
            if "".join(cells).strip(" \t\x1a"):
                number, count = place, len(cells)
                first = first or (number, count)
                if max(count, first[1]) > width and (count != first[1] or any(cells[width:])):
                    raise _too_wide(*((number, count) if count > width else first), width)
                kept[number] = [*cells, *[""] * (width - count)]
        yield list(kept), list(kept.values())
    if count < width and not whole:
        raise UserError(f"line {number} has {count} of {width} cells. Was the file cut short?")


def _too_wide(line: int, count: int, width: int) -> UserError:
    return UserError(
        f"line {line} has {count} cells, but the header has {width}. "
        "Put quotes around a value that holds the separator."
    )
