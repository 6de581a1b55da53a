"""Numbers written as text. One decimal mark holds for a whole column."""

import math
import re
from collections.abc import Sequence

from model.logs.grid import BadCell, shorten

MISSING = {
    *("", "-", "\N{EN DASH}", "na", "n/a", "nan", "inf", "-inf", "null", "none", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),  # failed formulas
}
FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "0123456789.,+-"}
SIGNS = {**FULL_WIDTH, **str.maketrans("\N{MINUS SIGN}", "-", "$€£¥")}
GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}([{other}{GROUPING}])(?:\d\d,)*\d{{3}}(?:\1\d{{3}})*"
        rf"|0|[1-9]\d*|(?=[{mark}]\d))(?:[{mark}]\d+(?:[eE][-+]?\d+)?|[eE][-+]\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}

Number = int | float


def parse_numbers(
    cells: Sequence[str], decimal: str | None = None, likely: str | None = None
) -> list[Number | None]:
    """None for an empty cell. `likely` is the decimal mark to take if both fit."""
    readings, faults = {}, []
    for mark in decimal or ".,":
        try:
            readings[mark] = [_parse(row, cell, mark) for row, cell in enumerate(cells)]
        except BadCell as fault:
            faults.append(fault)
    if not readings:
        raise max(faults, key=lambda fault: fault.row)
    if likely in readings:
        return readings[likely]
    one, other = readings.get("."), readings.get(",")
    for row, pair in enumerate(zip(one or (), other or (), strict=False)):
        if pair[0] != pair[1]:
            cause = f"{shorten(cells[row])} may be {pair[0]} or {pair[1]}. Set --decimal to . or ,"
            raise BadCell(row, cause)
    return one or other or []


def _parse(row: int, cell: str, mark: str) -> Number | None:
    if cell.lower() in MISSING:
        return None
    text = cell.translate(SIGNS).strip()
    if text.startswith("(") and text.endswith(")"):  # as accountants write a negative amount
        text = f"-{text[1:-1].strip()}"
    # Digits with a leading zero, and more of them than a float holds, are an id.
    if match := PATTERNS[mark].fullmatch(text):
        number = float(text.replace(match[1] or " ", "").replace(mark, "."))
        if number.is_integer() and abs(number) < 1e15:
            return int(number)
        if math.isfinite(number) and not text.isdigit():
            return number
    raise BadCell(row, f"{shorten(cell)} is not a number{' like those before it' * (row > 0)}")
