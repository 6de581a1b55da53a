"""The options that say how to read a log, for every command that takes one.

@with_log_options
def command(log: LogFile, config: Config = None, *, log_flags: LogFlags) -> None:
    traces = load_log(log, configure(config, flags=log_flags)).traces
"""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from model.errors import UserError
from monitor.cli.terminal import note

if TYPE_CHECKING:
    from model.logs.log import Log
    from monitor.config import Settings

LogFile = Annotated[
    Path, Argument(metavar="LOG", help="An event log: XES, CSV, Excel, Parquet or JSON lines.")
]
LogFlags = dict[str, object]

# Setting: (what the option takes, or None for a switch; its help).
OPTIONS = {
    "log.case_column": ("NAME", "The column of case ids."),
    "log.activity_column": ("NAME", "The column of activities."),
    "log.timestamp_column": ("NAME", "The column of times."),
    "log.resource_column": ("NAME", "The column of resources."),
    "log.lifecycle_column": ("NAME", "The column of lifecycle values."),
    "log.date_format": ("FORMAT", "day-first, month-first, year-first or a strptime pattern."),
    "events.timezone": ("ZONE", "The zone of times that name none, such as Europe/Madrid."),
    "log.decimal": ("MARK", "The decimal mark of numbers: a point or a comma."),
    "log.encoding": ("NAME", "The encoding of a CSV file, such as cp1250."),
    "log.sheet": ("NAME", "The sheet of a workbook."),
    "log.all_finished": (None, "Take every case as finished."),
}


def with_log_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them as `log_flags`, ready for `configure`."""
    added = {setting: _parameter(setting, *option) for setting, option in OPTIONS.items()}

    @functools.wraps(command)
    def run(**given: Any) -> None:
        flags = {setting: given.pop(parameter.name) for setting, parameter in added.items()}
        command(**given, log_flags=flags)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "log_flags"]
    run.__signature__ = inspect.Signature([*own, *added.values()])  # type: ignore[attr-defined]
    return run


def _parameter(setting: str, takes: str | None, text: str) -> inspect.Parameter:
    name = setting.partition(".")[2]
    option = Option(f"--{name.replace('_', '-')}", metavar=takes, help=text)
    annotation = Annotated[str | None, option] if takes else Annotated[bool | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def load_log(path: Path, settings: "Settings") -> "Log":
    """Read a log, and tell the user what it holds."""
    from model.logs.reader import read_log

    log = read_log(path, settings.log, settings.events.timezone, settings.cases.end_activities)
    _check_numbers(path, log, settings.features.numeric)
    events = sum(len(trace.events) for trace in log.traces)
    unfinished = sum(not trace.finished for trace in log.traces)
    note(f"{path.name}: {events:,} events in {len(log.traces):,} cases, {unfinished:,} unfinished.")
    for notice in log.notices:
        note(notice)
    return log


def _check_numbers(path: Path, log: "Log", numeric: tuple[str, ...]) -> None:
    """A column that stayed text is harmless until the network is to take it as numbers."""
    for attribute in log.attributes:
        if attribute.name in numeric and attribute.misfit and attribute.kind != "boolean":
            raise UserError(f"{path}: {attribute.misfit} (features.numeric: {attribute.name}).")
