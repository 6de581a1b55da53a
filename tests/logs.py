"""Logs written in each format, and read back."""

import csv
import io
import json
from xml.sax.saxutils import quoteattr
from zoneinfo import ZoneInfo

import pytest

from model.errors import UserError
from model.event_message import event_message
from model.events import format_time, to_datetime
from model.logs.reader import read_log
from model.logs.settings import LogSettings

HEADER = ("case_id", "activity", "timestamp", "resource")


def rows_of(traces, time=format_time):
    return [(t.case_id, e.activity, time(e.time), e.resource) for t in traces for e in t.events]


def as_csv(traces, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([HEADER, *rows_of(traces)])
    return text.getvalue().encode()


def as_json_lines(traces):
    messages = (event_message(t.case_id, event) for t in traces for event in t.events)
    return "".join(json.dumps(message) + "\n" for message in messages).encode()


def as_xes(traces):
    def element(tag, key, value):
        return "" if value is None else f'<{tag} key="{key}" value={quoteattr(value)}/>'

    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<log xes.version="1.0">']
    for trace in traces:
        lines.append("<trace>" + element("string", "concept:name", trace.case_id))
        lines += [
            f"<event>{element('string', 'concept:name', event.activity)}"
            f"{element('date', 'time:timestamp', format_time(event.time))}"
            f"{element('string', 'org:resource', event.resource)}</event>"
            for event in trace.events
        ]
        lines.append("</trace>")
    return "\n".join([*lines, "</log>"]).encode()


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_workbook(traces):
    rows = rows_of(traces, lambda time: to_datetime(time).replace(tzinfo=None))
    return workbook(Events=[HEADER, *rows])


def parquet(**columns):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table(columns), data := io.BytesIO())
    return data.getvalue()


def as_parquet(traces):
    return parquet(
        **dict(zip(HEADER, zip(*rows_of(traces, to_datetime), strict=True), strict=True))
    )


WRITERS = {
    "csv": as_csv,
    "xes": as_xes,
    "jsonl": as_json_lines,
    "xlsx": as_workbook,
    "parquet": as_parquet,
}


class Reader:
    """Saves content in a folder and reads it as a log."""

    def __init__(self, folder):
        self.path = folder / "export.dat"

    def __call__(self, content, zone="UTC", ends=(), **settings):
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(self.path, LogSettings(**settings), ZoneInfo(zone), frozenset(ends))

    def rows(self, content, **options):
        return rows_of(self(content, **options).traces)

    def error(self, content, **options):
        with pytest.raises(UserError) as caught:
            self(content, **options)
        assert str(caught.value).startswith(f"{self.path}: ")
        return str(caught.value)
