"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

FORMULA_STARTS = ("=", "+", "-", "@", "\N{FULLWIDTH EQUALS SIGN}")


def inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(FORMULA_STARTS)
    return f"'{text}" if risky else text


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Open a file with newline="", and with encoding="utf-8-sig" if Excel is to read it."""
    # Quoted text stays one cell also for a spreadsheet that splits at semicolons.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    for row in chain([header] if header else [], rows):
        writer.writerow([inert(cell) if isinstance(cell, str) else cell for cell in row])
