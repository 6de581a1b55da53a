"""The one reader of event logs."""

from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from model.events import Trace
from model.logs.settings import LogSettings
from model.logs.xes import read_xes


@dataclass(frozen=True)
class Log:
    traces: list[Trace]


def read_log(
    path: Path,
    settings: LogSettings,
    timezone: ZoneInfo,
    end_activities: frozenset[str] = frozenset(),
) -> Log:
    return Log(read_xes(path))
