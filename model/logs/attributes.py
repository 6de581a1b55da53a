"""The other columns of a log, as attributes of its cases and events."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from itertools import repeat

from model.events import Scalar, format_time
from model.logs.dates import order_of
from model.logs.grid import BadCell, Table
from model.logs.log import Attribute
from model.logs.numbers import MISSING, parse_numbers
from model.logs.settings import LogSettings
from model.logs.times import instants, parse_times

CASE_PREFIX = re.compile(r"(?:case:|\(case\) )(?=.)", re.IGNORECASE)
# Without its four-digit year or its time of day, 1.2.10 is more likely a version.
DATE = re.compile(r"\b(?:19|20)\d\d\b|\d:\d\d")
BOOLEANS = {"true": True, "false": False}

Values = Sequence[Scalar | None]
Attributes = dict[str, Scalar] | None


@dataclass(frozen=True)
class AttributeReader:
    """Gives each column the one type that fits all its cells."""

    table: Table
    settings: LogSettings
    zone: tzinfo
    date_order: str  # that of the timestamps

    def read(self, column: str) -> tuple[Attribute, Mapping[str, Scalar | None]]:
        """What the column is, and the value of each of its cells."""
        cells = self.table.columns[column]
        texts = [text for text in dict.fromkeys(cells) if text]
        known = [text for text in texts if text.lower() not in MISSING]
        name = column[prefix.end() :] if (prefix := CASE_PREFIX.match(column)) else column
        kind, misfit = "text", None
        values: Mapping[str, Scalar | None] = {text: text for text in texts}
        readers = {"number": self._numbers, "boolean": self._booleans, "date": self._dates}
        for candidate, read in readers.items():
            try:
                if known and (found := read(known)):
                    kind, values = candidate, dict(zip(known, found, strict=True))
                    break
            except BadCell as error:
                misfit = f"{self.table.where(cells.index(known[error.row]))}: {error}"
        sample = known[:100]
        doubtful = kind == "text" and 2 * sum(text[0].isdigit() for text in sample) > len(sample)
        return Attribute(name, name != column, kind, misfit, doubtful), values

    def _numbers(self, texts: list[str]) -> Values:
        return parse_numbers(texts, self.settings.decimal, "." if self.table.typed else None)

    def _booleans(self, texts: list[str]) -> Values:
        if all(text.lower() in BOOLEANS for text in texts):
            return [BOOLEANS[text.lower()] for text in texts]
        return []

    def _dates(self, texts: list[str]) -> Values:
        if DATE.search(texts[0]):
            with suppress(OverflowError):
                return self._in_iso(self._moments(texts))
        return []

    def _moments(self, texts: list[str]) -> list[datetime]:
        try:
            return parse_times(texts, self.settings.date_format, self.zone, self.date_order).moments
        except BadCell:
            # A pattern describes the timestamps. Other dates need share only its order.
            if order := order_of(self.settings.date_format or ""):
                return parse_times(texts, None, self.zone, order).moments
            raise

    def _in_iso(self, moments: list[datetime]) -> list[str]:
        if all(moment.timetz() == time() for moment in moments):
            return [moment.date().isoformat() for moment in moments]
        return list(map(format_time, instants(moments, self.zone)))


def by_row(columns: Mapping[str, list[Scalar | None]]) -> Iterator[Attributes]:
    """Each row's attributes. Equal rows share one dictionary."""
    if not columns:
        yield from repeat(None)
    shared: dict[tuple[Scalar | None, ...], Attributes] = {}
    for row in zip(*columns.values(), strict=True):
        if row not in shared:
            if len(shared) > 100_000:
                shared.clear()
            pairs = zip(columns, row, strict=True)
            shared[row] = {name: value for name, value in pairs if value is not None} or None
        yield shared[row]
