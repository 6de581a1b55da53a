"""The one reader of event logs."""

import gc
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from model.errors import UserError
from model.events import Trace, is_named
from model.logs.cases import log_of
from model.logs.columns import wanted_columns
from model.logs.grid import quoted
from model.logs.json_lines import read_json_lines
from model.logs.log import Log
from model.logs.settings import LogSettings
from model.logs.source import open_source
from model.logs.table import parse_table
from model.logs.unfinished import mark_unfinished

__all__ = ["Log", "is_json_lines", "read_log"]

JSON_OBJECT = re.compile(rb'\{\s*"')


def read_log(
    path: Path,
    settings: LogSettings,
    timezone: ZoneInfo,
    end_activities: frozenset[str] = frozenset(),
) -> Log:
    """XES, CSV, a workbook, Parquet or JSON lines, plain or gzipped, whatever the file's name."""
    with _no_collections(), open_source(path) as stream:
        head = _first_characters(stream)
        if is_json := bool(JSON_OBJECT.match(head)):
            log = read_json_lines(stream.read(), settings.encoding, timezone)
        elif re.match(rb"\[\s*\{", head):
            raise UserError("it is a JSON array. Write one event a line, as `jq -c '.[]'` does.")
        elif re.match(rb"<(?:[?!]|(?:\w+:)?log\b)", head):
            from model.logs.xes import read_xes  # pm4py takes seconds to import

            log = log_of(read_xes(stream), settings, timezone)
        else:
            table = parse_table(stream.read(), wanted_columns(settings), settings)
            log = log_of(table, settings, timezone)
        has_marks = is_json and any(trace.finished for trace in log.traces)
        traces, rule = _decide_ends(log.traces, settings, end_activities, has_marks)
    facts = {**log.facts, "Zone of plain times": str(timezone), "Finished cases": rule}
    return replace(
        log, traces=traces, facts=facts, notices=log.notices + _unused(traces, end_activities)
    )


def is_json_lines(path: Path) -> bool:
    with open_source(path) as stream:
        return bool(JSON_OBJECT.match(_first_characters(stream)))


def _first_characters(stream: io.BufferedReader) -> bytes:
    """Enough to tell the formats apart, whichever Unicode encoding they are in."""
    return stream.peek()[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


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


def _unused(traces: list[Trace], end_activities: frozenset[str]) -> list[str]:
    """A misspelt end activity would leave its cases unfinished."""
    unused = [
        name
        for name in sorted(end_activities)
        if not any(is_named(trace.events[-1], {name}) for trace in traces)
    ]
    return [f"No case ends with {quoted(unused)} (cases.end_activities)."] if unused else []
