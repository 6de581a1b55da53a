"""A log, and how it was read."""

from dataclasses import dataclass, field

from model.events import Trace


@dataclass(frozen=True)
class Attribute:
    name: str
    of_case: bool
    kind: str  # text, number, date or boolean
    misfit: str | None = None  # the cell that keeps it from being numbers, or dates
    is_doubtful: bool = False  # it stayed text, though most of it looks like numbers or dates


@dataclass(frozen=True)
class Log:
    traces: list[Trace]  # in the order of the file
    facts: dict[str, str]  # format, columns, date format and the like
    attributes: list[Attribute] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # what every command should mention
