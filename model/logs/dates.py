"""Days written as text. One order of day, month and year holds for a whole column."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache

from model.logs.grid import BadCell, shorten

# Where the year, the month and the day stand.
ORDERS = {"year-first": (0, 1, 2), "day-first": (2, 1, 0), "month-first": (2, 0, 1)}
MONTHS = [
    "january januar janvier enero januari gennaio janeiro jänner",
    "february februar février febrero februari febbraio fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo mei maggio maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
FILLERS = {
    *("st", "nd", "rd", "th", "t", "at", "of", "de", "um", "uhr", "à", "年", "月", "日"),
    *(name[:length] for name in WEEKDAYS for length in (3, 4, 9)),
}


def read_days(
    rows: Mapping[str, int], order: str | None, likely: str | None = None
) -> tuple[dict[str, date], str]:
    """The day of each text, and their order. `rows` gives the row where each first stands."""
    parts = {text: _parts(text) for text in rows}
    readings, faults = {}, []
    for name in [order] if order else ORDERS:
        days: dict[str, date] = {}
        for text, row in rows.items():
            if (day := _day(parts[text], name)) is None:
                like = f"a {name} date" if order or days else "a date"
                hint = ", as those before it are" if days and not order else ""
                faults.append(BadCell(row, f"{shorten(text)} is not {like}{hint}"))
                break
            days[text] = day
        else:
            readings[name] = days
    if not readings:
        raise max(faults, key=lambda fault: fault.row)
    if likely in readings:
        return readings[likely], likely
    _refuse_ambiguity(readings, rows)
    name, days = next(iter(readings.items()))
    return days, name


def order_of(pattern: str) -> str | None:
    """The order of day, month and year in a `strptime` pattern, if it is a usual one."""
    fields = "".join(re.findall("%-?([dmbByY])", pattern)).lower().replace("b", "m")
    return {"ymd": "year-first", "dmy": "day-first", "mdy": "month-first"}.get(fields)


def _refuse_ambiguity(readings: dict[str, dict[str, date]], rows: Mapping[str, int]) -> None:
    for text, row in rows.items():
        if len({days[text] for days in readings.values()}) > 1:
            choices = " or ".join(f"{name} ({days[text]})" for name, days in readings.items())
            raise BadCell(row, f"{shorten(text)} is ambiguous. Set --date-format to {choices}")


def _parts(text: str) -> list[str]:
    parts = [part for part in re.findall(r"[0-9]+|[^\W0-9_]+", text.lower()) if part not in FILLERS]
    if len(parts) == 1 and len(digits := parts[0]) == 8:
        return [digits[:4], digits[4:6], digits[6:]]
    return parts


def _day(parts: list[str], order: str) -> date | None:
    if len(parts) != 3:
        return None
    year, month, day = (parts[place] for place in ORDERS[order])
    # 14-Mar-24 is day-first everywhere.
    if len(year) not in (2, 4) or (order == "year-first" and len(year) == 2 and month.isalpha()):
        return None
    with suppress(ValueError, OverflowError):
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        return date(century + int(year), _month(month), int(day))
    return None


@lru_cache(256)
def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    found = [number for number, names in enumerate(MONTHS, 1) if f" {text}" in f" {names}"]
    return found[0] if len(found) == 1 and len(text) >= 3 else 0
