"""The one reader of event logs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from model.events import Trace, is_named
from model.logs.cases import log_of
from model.logs.columns import wanted_columns
from model.logs.formats import format_of
from model.logs.grid import quoted
from model.logs.log import Log
from model.logs.settings import LogSettings
from model.logs.source import open_source
from model.logs.table import parse_table
from model.logs.unfinished import mark_unfinished

__all__ = ["Log", "read_log"]


def read_log(
    path: Path,
    settings: LogSettings,
    timezone: ZoneInfo,
    end_activities: frozenset[str] = frozenset(),
) -> Log:
    """XES, CSV, a workbook, Parquet or JSON lines, plain or gzipped, whatever the file's name."""
    with _no_collections(), open_source(path) as stream:
        kind = format_of(stream, path)
        # Each format's libraries are imported only for it, which keeps the commands quick to start.
        if kind == "JSON lines":
            from model.logs.json_lines import read_json_lines

            log = read_json_lines(stream.read(), settings.encoding, timezone)
        elif kind == "XML":
            from model.logs.xes import read_xes

            log = log_of(read_xes(stream), settings, timezone)
        else:
            table = parse_table(stream.read(), wanted_columns(settings), settings)
            log = log_of(table, settings, timezone)
        has_marks = kind == "JSON lines" and any(trace.finished for trace in log.traces)
        traces, rule = _decide_ends(log.traces, settings, end_activities, has_marks)
    facts = {**log.facts, "Zone of plain times": str(timezone), "Finished cases": rule}
    notices = log.notices + _titles(log) + _guessed(log, settings) + _unused(traces, end_activities)
    return replace(log, traces=traces, facts=facts, notices=notices)


@contextmanager
def _no_collections() -> Iterator[None]:
    """Reading makes millions of objects and no cycles. The collector would visit them in vain."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _decide_ends(
    traces: list[Trace], settings: LogSettings, end_activities: frozenset[str], has_marks: bool
) -> tuple[list[Trace], str]:
    if settings.all_finished:
        return [Trace(trace.case_id, trace.events) for trace in traces], "all"
    if has_marks:
        return [
            Trace(t.case_id, t.events, t.finished or is_named(t.events[-1], end_activities))
            for t in traces
        ], "marked with `end`" + (", or by an end activity" if end_activities else "")
    rule = "by the end activities" if end_activities else "judged by how older cases ended"
    return mark_unfinished(traces, end_activities), rule


def _titles(log: Log) -> list[str]:
    """Events above the header could not be told from titles."""
    if (header := log.facts.get("Header")) in (None, "line 1", "row 1"):
        return []
    return [f"The header is {header}. What stands above it was passed over."]


def _guessed(log: Log, settings: LogSettings) -> list[str]:
    """Unicode proves itself, but a few names cannot tell one code page from another."""
    encoding = log.facts.get("Encoding", "ascii")
    if settings.encoding or encoding.lower().startswith(("ascii", "utf")):
        return []
    return [f"Read as {encoding}. If names look wrong, set --encoding, such as cp1250."]


def _unused(traces: list[Trace], end_activities: frozenset[str]) -> list[str]:
    """A misspelt end activity would leave its cases unfinished."""
    unused = [
        name
        for name in sorted(end_activities)
        if not any(is_named(trace.events[-1], {name}) for trace in traces)
    ]
    return [f"No case ends with {quoted(unused)} (cases.end_activities)."] if unused else []
