"""Columns of text under a header: what every format but JSON lines is read into."""

import unicodedata
from array import array
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice

from model.errors import UserError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 400_000_000
HEADER_ROWS = 100  # how far down the header is looked for
CHUNK_ROWS = 4096

# For each column that is needed, the names that it may have, as `plain` spells them.
Wanted = Sequence[Collection[str]]
Chunk = tuple[Sequence[int], Sequence[Sequence[str]]]  # rows: their numbers in the file, and cells


class BadCell(ValueError):
    """A fault in one cell of a column. The caller knows where that row is in the file."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


@dataclass
class Table:
    columns: dict[str, list[str]]  # of equal length; "" is an empty cell
    where: Callable[[int], str]  # a row's place in the file, such as "line 7"
    facts: dict[str, str] = field(default_factory=dict)  # how the file was read
    typed: bool = False  # the format stores numbers as such, so 1.234 has a decimal point

    @property
    def header(self) -> list[str]:
        return list(self.columns)

    def find(self, name: str) -> str | None:
        """The column's own name, if there is one but for letter case and punctuation."""
        if name in self.columns:
            return name
        found = [own for own in self.columns if plain(own) == plain(name)]
        if len(found) > 1:
            raise UserError(f"the columns {quoted(found)} could each be {name!r}. Rename one.")
        return found[0] if found else None

    def column(self, name: str) -> list[str]:
        if (own := self.find(name)) is None:
            raise UserError(f"there is no column {name!r}. The columns are {quoted(self.header)}.")
        return self.columns[own]


def plain(name: str) -> str:
    """`Case ID`, `case_id` and `CaseId` are one name."""
    return "".join(filter(str.isalnum, name.casefold())) or name


def quoted(texts: Iterable[str]) -> str:
    shown = [shorten(text) for text in islice(texts, 41)]
    return ", ".join(shown[:40]) + (" and more" if shown[40:] else "")


def shorten(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise UserError(f"it has more than the limit of {limit:,} {what}.")


def header_fit(cells: Sequence[str], wanted: Wanted) -> tuple[int, int]:
    """How well a row would do as the header: the needed columns that it names, then its width.

    Rows that name them all fit alike, so the first is taken and no event above another is lost.
    """
    names = {plain(cell) for cell in cells[:MAX_COLUMNS] if cell.strip()}
    found = sum(not names.isdisjoint(choices) for choices in wanted)
    return found, 0 if found == len(wanted) else len(names)


def tidy(cell: str) -> str:
    """The cell as a person sees it: no padding, and one spelling for an accented letter."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
        cell = cell.replace("\ufeff", "").replace("\u200b", "")
    cell = cell.strip()
    # Exports write ="007" to keep Excel from making it 7.
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def as_text(value: object) -> str:
    """A typed cell as text. A spreadsheet holds the id 7 as 7.0."""
    if type(value) is str:
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None or value != value else str(value)


def table_of(header: Sequence[str], chunks: Iterable[Chunk], unit: str) -> Table:
    """Rows are at least as wide as the header. Empty ones and repeats of the header are no data."""
    names = [tidy(name) for name in header]
    columns: list[list[str]] = [[] for _ in names]
    numbers = array("q")
    for places, rows in chunks:
        check_shape(len(numbers) + len(rows), len(names))
        parts = list(map(tidied, islice(zip(*rows, strict=False), len(names))))
        if parts and ("" in parts[0] or names[0] in parts[0]):
            is_data = [any(row) and list(row) != names for row in zip(*parts, strict=True)]
            parts = [list(compress(part, is_data)) for part in parts]
            places = list(compress(places, is_data))
        numbers.extend(places)
        for column, part in zip(columns, parts, strict=False):
            column.extend(part)
    return Table(named(names, columns), lambda row: f"{unit} {numbers[row]}")


def tidied(cells: Sequence[str]) -> list[str]:
    """Each distinct cell is tidied once, and equal cells share one string."""
    distinct = set(cells)
    text = "".join(distinct)
    clean = map(str.strip if text.isascii() and '="' not in text else tidy, distinct)
    return list(map(dict(zip(distinct, clean, strict=True)).__getitem__, cells))


def named(names: Iterable[str], columns: Iterable[list[str]]) -> dict[str, list[str]]:
    """Columns with no name are left out. A repeated name gains a mark that `plain` ignores."""
    result: dict[str, list[str]] = {}
    for name, column in zip(names, columns, strict=True):
        while name in result:
            name += "*"
        if name:
            result[name] = column
    return result
