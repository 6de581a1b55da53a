"""CSV, with any of the usual separators and with titles above its header."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from model.errors import UserError
from model.logs.grid import HEADER_ROWS, Row, Table, Wanted, check_shape, header_fit, table_of
from model.logs.text import open_text

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}


def read_delimited(data: bytes, wanted: Wanted, encoding: str | None) -> Table:
    lines = open_text(data, encoding)
    head = [line.lstrip("\ufeff") for line in islice(lines, HEADER_ROWS)]
    if not any(map(str.strip, head)):
        raise UserError("it is empty.")
    places = [(start, separator) for start in range(len(head)) for separator in SEPARATORS]
    start, separator = max(places, key=lambda at: header_fit(_cells(head[at[0] :], at[1]), wanted))

    rows = _rows(chain(head[start:], lines), separator, start + 1)
    _, header = next(rows)
    check_shape(0, len(header))
    whole = data.rstrip(b"\0").endswith((b"\n", b"\r"))
    table = table_of(header, _aligned(rows, len(header), whole), "line")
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


def _rows(lines: Iterable[str], separator: str, first: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            if len(cells) > 1 or "".join(cells).strip(" \t\x1a"):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"line {number} has a quote that is not closed or not doubled, "
            f"or too long a cell ({error})."
        ) from None


def _aligned(rows: Iterator[Row], width: int, whole: bool) -> Iterator[Row]:
    """Rows may lack their last empty cells, or all end in a separator that the header lacks."""
    first = None
    number, count = 0, width
    for number, cells in rows:
        if not any(cells):
            continue
        count = len(cells)
        first = first or (number, count)
        if max(count, first[1]) > width and (count != first[1] or "".join(cells[width:]).strip()):
            line, found = (number, count) if count > width else first
            raise UserError(
                f"line {line} has {found} cells, but the header has {width}. "
                "Put quotes around a value that holds the separator."
            )
        yield number, cells if count >= width else [*cells, *[""] * (width - count)]
    if count < width and not whole:
        raise UserError(f"line {number} has {count} of {width} cells. Was the file cut short?")
