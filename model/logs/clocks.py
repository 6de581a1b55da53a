"""A time of day that has a column of its own, beside a column of days."""

import re
from collections.abc import Sequence

from model.logs.grid import BadCell, shorten

CLOCK = re.compile(
    r"\d\d?(?::\d\d.*|[.h]\d\d(?:\.\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?)", re.IGNORECASE
)
WHOLE_HOUR = re.compile(r"^(\d\d?)(?= ?[ap]\.?m\.?$)", re.IGNORECASE)
# What databases and spreadsheets write after a day that has no time.
MIDNIGHT = re.compile(r"[ T](?:0?0:00[:.0]*|12:00(?::00)? ?AM)(Z|[-+]\d\d:?\d\d)?$")
DAY_DIGITS = 8


def are_days(cells: Sequence[str]) -> bool:
    """Whether no cell has a time of day."""
    days = (MIDNIGHT.sub("", cell) for cell in cells)
    return all(":" not in day and sum(map(str.isdigit, day)) <= DAY_DIGITS for day in days)


def are_clocks(cells: Sequence[str]) -> bool:
    """Judged by the first cell. A fault in a later one is reported when it is read."""
    return bool(cells and _clock(cells[0], _width(cells)))


def read_clocks(cells: Sequence[str]) -> list[str]:
    """Each cell in a spelling that `parse_times` knows."""
    width = _width(cells)
    clocks = {cell: _clock(cell, width) for cell in dict.fromkeys(cells)}
    for cell, clock in clocks.items():
        if not clock:
            raise BadCell(cells.index(cell), f"{shorten(cell)} is not a time of day such as 15:45")
    return [clocks[cell] for cell in cells]


def joined(day: str, clock: str) -> str:
    if midnight := MIDNIGHT.search(day):
        return f"{day[: midnight.start()]} {clock}{midnight[1] or ''}"
    return f"{day} {clock}"


def _width(cells: Sequence[str]) -> int:
    """Of a column of HHMMSS or HHMM, whose leading zeros a spreadsheet may have dropped."""
    return max(map(len, cells)) if cells[0].isdigit() else 0


def _clock(cell: str, width: int) -> str:
    if cell.isdigit() and width in (4, 6):
        cell = ":".join(re.findall("..", cell.zfill(width)))
    cell = WHOLE_HOUR.sub(r"\1:00", cell)
    return cell if CLOCK.fullmatch(cell) else ""
