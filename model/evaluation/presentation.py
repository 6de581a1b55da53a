"""Results as text, before a terminal or a page lays them out."""

from collections.abc import Callable
from dataclasses import dataclass, field

TIME_UNITS = {"days": 86_400, "hours": 3600, "min": 60, "s": 1, "ms": 0.001}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    stressed: set[tuple[int, int]] = field(default_factory=set)  # (row, column)
    labels: int = 1  # columns that hold names, before those that hold figures


def shown(value: float | None, style: Callable[[float], str]) -> str:
    return "-" if value is None else style(value)


def time_unit(seconds: float) -> str:
    return next(
        (unit for unit, size in TIME_UNITS.items() if seconds >= size), "ms" if seconds else "s"
    )


def duration(seconds: float) -> str:
    unit = time_unit(seconds)
    return f"{seconds / TIME_UNITS[unit]:,.2f} {unit}"
