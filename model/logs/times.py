"""Times written as text. One format holds for a whole column."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import partial
from typing import NamedTuple, cast

from model.events import EPOCH, MICROSECOND
from model.logs.dates import read_days
from model.logs.grid import BadCell, shorten

ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d|$)")
NUMBER = re.compile(r"(\d{1,19})(?:[.,](\d+))?", re.ASCII)
CLOCK = re.compile(
    r"""(?: (?<![\d.])(?P<hour>\d\d?) : | (?<=\s)(?P<dotted>\d\d?) [.h] (?=[\d.,\sapm]*$) )
    (?P<minute>\d\d) (?: [:.](?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )? (?!\d)
    (?: \s*(?P<half>[ap])\.?\s?m\b\.? )?
    (?: \s*(?:UTC|GMT)?\s*(?P<offset>[-+]\d\d?(?::?\d\d)?)\b (?:\s*(?:\[.*\]|\(.*\)|[a-z]+$))?
      | \s*(?P<zone>Z|UTC|GMT|(?!at|oct|sept|mrt|okt)[a-z]{1,3}T)\b )?""",
    re.IGNORECASE | re.VERBOSE,
)
PLAIN_CLOCK = re.compile(r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?", re.ASCII)  # the usual, and quick
# ISO 8601's basic format, and Db2's.
NO_COLONS = re.compile(r"(\d{8}(?=T)|\d{4}-\d\d-\d\d(?=-))[T-](\d\d)\.?(\d\d)\.?(\d\d)")
PLAIN_EPOCH = EPOCH.replace(tzinfo=None)
EXCEL_EPOCH = datetime(1899, 12, 30)
EPOCH_UNITS = {10: "seconds", 13: "milliseconds", 16: "microseconds", 19: "nanoseconds"}
MAX_LENGTH = 100


class Times(NamedTuple):
    moments: list[datetime]  # naive where the text names no zone
    format: str


def parse_times(
    cells: Sequence[str], date_format: str | None, zone: tzinfo, likely: str | None = None
) -> Times:
    """`likely` is the order of day, month and year to take if several fit."""
    pattern = date_format if date_format and "%" in date_format else None
    # A pattern does not apply to typed dates, which arrive here in ISO 8601.
    if not (pattern or "").startswith("%Y-%d") and all(map(ISO.match, cells)):
        with suppress(ValueError):
            return Times(list(map(datetime.fromisoformat, cells)), "ISO 8601")
    if pattern:
        return _each(cells, lambda cell: datetime.strptime(cell, pattern), pattern)
    if match := NUMBER.fullmatch(cells[0]):
        name = _number_format(match[1])
        return _each(cells, partial(_from_number, name), name)
    return _spelt_out(cells, date_format, zone, likely)


def instants(moments: list[datetime], zone: tzinfo) -> list[int]:
    """Microseconds since the epoch. A moment that names no zone is in `zone`."""
    offset = cast(Callable[[datetime], timedelta], zone.utcoffset)
    return [
        (moment - EPOCH if moment.tzinfo else moment - PLAIN_EPOCH - offset(moment)) // MICROSECOND
        for moment in moments
    ]


def _each(cells: Sequence[str], parse: Callable[[str], datetime], name: str) -> Times:
    moments = []
    for row, cell in enumerate(cells):
        try:
            moments.append(parse(cell))
        except (ValueError, OverflowError, re.error):
            raise BadCell(row, f"{shorten(cell)} does not fit the format {name}") from None
    return Times(moments, name)


def _number_format(digits: str) -> str:
    if len(digits) == 5 and "25569" <= digits < "73051":  # 1970 to 2099
        return "Excel serial days"
    if len(digits) in (8, 12, 14) and digits.startswith(("19", "20")):
        return "YYYYMMDDhhmmss"[: len(digits)]
    # As epoch seconds, 2024030409 would be in 2034.
    if len(digits) in EPOCH_UNITS and digits.startswith("1"):
        return f"epoch {EPOCH_UNITS[len(digits)]}"
    raise BadCell(0, f"{digits!r} is no known form of time. Set --date-format to its pattern")


def _from_number(name: str, cell: str) -> datetime:
    if not (match := NUMBER.fullmatch(cell)) or _number_format(match[1]) != name:
        raise ValueError
    digits, fraction = match[1], match[2] or ""
    if name.startswith("epoch"):
        return EPOCH + timedelta(microseconds=int((digits + fraction).ljust(16, "0")[:16]))
    if name.startswith("Excel"):
        # With fewer than nine decimals, a day's fraction cannot hold milliseconds.
        seconds = float(f"{digits}.{fraction}") * 86_400
        return EXCEL_EPOCH + timedelta(seconds=round(seconds, 3 if fraction[8:] else 0))
    return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")


def _spelt_out(cells: Sequence[str], order: str | None, zone: tzinfo, likely: str | None) -> Times:
    """Cells that are a day in any spelling, with a time of day before, after or inside it."""
    rows: dict[str, int] = {}
    days, clocks = [], []
    for row, cell in enumerate(cells):
        if len(cell) > MAX_LENGTH:
            raise BadCell(row, f"{shorten(cell)} is not a date")
        day, clock = _split(cell)
        if not day:
            raise BadCell(row, f"{cell!r} has no date. A spreadsheet may have cut it off")
        days.append(rows.setdefault(day, row))
        clocks.append(clock)
    found, order = read_days(rows, order, likely)
    by_row = {row: found[day] for day, row in rows.items()}
    known: dict[str, tuple[time, str | None]] = {"": (time(), None)}
    moments = []
    for row, (first, clock) in enumerate(zip(days, clocks, strict=True)):
        try:
            of_day, abbreviation = known.get(clock) or known.setdefault(clock, _clock(clock))
            moment = datetime.combine(by_row[first], of_day)
            moments.append(_in_zone(moment, abbreviation, zone) if abbreviation else moment)
        except ValueError as error:
            raise BadCell(row, f"{cells[row]!r} is not a time: {error}") from None
    return Times(moments, order)


def _split(cell: str) -> tuple[str, str]:
    day, _, clock = cell.rpartition(" ")
    if PLAIN_CLOCK.fullmatch(clock):
        return day, clock
    if match := NO_COLONS.match(cell):
        cell = "{} {}:{}:{}".format(*match.groups()) + cell[match.end() :]
    if match := CLOCK.search(cell):
        return f"{cell[: match.start()]} {cell[match.end() :]}".strip(), match[0]
    return cell, ""


def _clock(text: str) -> tuple[time, str | None]:
    """The time of day, and the abbreviation of its zone if that is all that names it."""
    if PLAIN_CLOCK.fullmatch(text):
        return time.fromisoformat(text), None
    match = CLOCK.match(f" {text}", 1)
    assert match
    hour = int(match["hour"] or match["dotted"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    zone, name = None, (match["zone"] or "").upper()
    if name in ("Z", "UTC", "GMT"):
        zone = UTC
    elif offset := (match["offset"] or "").replace(":", ""):
        hours, minutes = (offset[1:], "0") if len(offset) < 4 else (offset[1:-2], offset[-2:])
        zone = timezone(int(f"{offset[0]}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    microsecond = int((match["fraction"] or "").ljust(6, "0")[:6])
    of_day = time(hour, int(match["minute"]), int(match["second"] or 0), microsecond, zone)
    return of_day, name if name and not zone else None


def _in_zone(moment: datetime, abbreviation: str, zone: tzinfo) -> datetime:
    """An abbreviation such as CST names several zones, so it must be one of the zone set."""
    for fold in (0, 1):
        if (local := moment.replace(tzinfo=zone, fold=fold)).tzname() == abbreviation:
            return local
    raise ValueError(f"{abbreviation} does not belong to {zone} on that day. Set --timezone")
