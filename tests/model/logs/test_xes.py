import json
import subprocess
import sys

import pytest

from model.logs.xes_batches import BATCH_BYTES
from tests.logs import as_xes, rows_of
from tests.traces import log

NAME = '<string key="concept:name" value="{}"/>'
TIME = '<date key="time:timestamp" value="2024-03-04T10:00:00.000+01:00"/>'
EVENT = f"<event>{NAME.format('Prüfung &amp; Co')}{TIME}</event>"
TRACE = f"<trace>{NAME.format('007')}{EVENT}</trace>"
CLEAN = f"<log>{TRACE}</log>"
DECLARED = '<?xml version="1.0" encoding="{}"?>\r\n' + CLEAN
GLOBALS = (
    '<global scope="event"><date key="time:timestamp" value="1970-01-01T00:00:00Z"/>'
    '<string key="org:resource" value="UNKNOWN"/></global>'
)
CHILD = NAME.format("child")
SAVED = {
    "clean": CLEAN,
    "latin-1": DECLARED.format("ISO-8859-1").encode("latin-1"),
    "utf-16": DECLARED.format("UTF-16").encode("utf-16"),
    "mark": DECLARED.format("UTF-8").encode("utf-8-sig"),
    "namespace": CLEAN.replace("<log", '<log xmlns="http://www.xes-standard.org/"'),
    "prefix": CLEAN.replace("<", "<x:")
    .replace("x:/", "/x:")
    .replace("log>", 'log xmlns:x="x">', 1),
    "comments": f"<!-- <trace> --><log><!-- {TRACE} -->{TRACE}</log>",
    "globals": f"<log>{GLOBALS}{TRACE}</log>",
    "annotated": CLEAN.replace('Co"/>', f'Co">{CHILD}</string>'),
    "container": CLEAN.replace(TIME, f'{TIME}<container key="c">{CHILD}</container>'),
    "list": CLEAN.replace(TIME, f'{TIME}<list key="l"><values>{CHILD}</values></list>'),
    "number for a name": CLEAN.replace("<string", "<int", 1),
    "name after events": f"<log><trace>{EVENT}{NAME.format('007')}</trace></log>",
    "empty trace": f"<log><trace/>{TRACE}</log>",
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_tools_write_them(read, way):
    assert read.rows(SAVED[way]) == [("007", "Prüfung & Co", "2024-03-04T09:00:00Z", None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"<log>{TRACE}", "cut short"),
        (CLEAN.replace("&amp;", "&"), "line 1"),
        (f"<log>{TRACE}{TRACE}</log>", "two traces are named '007'"),
        (f"<log>{TRACE}<trace>{EVENT}</trace></log>", "trace 2 has no concept:name"),
        (f"<log>{TRACE}\n{EVENT}</log>", "line 2: <event> is not in a <trace>"),
        (f"<log><trace>{TRACE}</trace></log>", "not directly in the <log>"),
        (CLEAN.replace(TIME, TIME + EVENT), "not valid XES"),
        (CLEAN.replace("2024-03-04", "2024-13-45"), "case '007', event 1: in the timestamp"),
        (
            f"<log>{GLOBALS}{TRACE.replace(EVENT, EVENT + EVENT.replace(TIME, ''))}</log>",
            "case '007', event 2: the timestamp ('time:timestamp') is empty",
        ),
        ("<log/>", "no events"),
        ('<?xml version="1.0"?><WorkflowLog/>', "its root is <WorkflowLog>"),
    ],
)
def test_a_fault_is_named(read, content, cause):
    assert cause in read.error(content)


def test_a_time_with_no_offset_is_in_the_zone_set(read):
    assert read.rows(CLEAN.replace("+01:00", ""), zone="Asia/Tokyo")[0][2] == "2024-03-04T01:00:00Z"


def test_attributes_and_lifecycle(read):
    own = '<string key="lifecycle:transition" value="START"/><boolean key="rush" value="true"/>'
    text = CLEAN.replace(TIME, TIME + own).replace(
        "<event>", '<float key="sum" value="1.234"/><event>'
    )
    (event,) = read(text).traces[0].events
    assert (event.lifecycle, event.attributes) == ("start", {"sum": 1.234, "rush": True})


def test_a_large_file_is_read_whole_and_quietly_by_several_processes(tmp_path):
    traces = log("ABCDEFGHIJ", copies=6 * BATCH_BYTES // 1200)
    last = traces[-1].events[-1]
    traces[-1].events[-1] = type(last)(last.activity, last.time, "only in the last batch")
    (path := tmp_path / "log.xes").write_bytes(as_xes(traces))
    command = [sys.executable, "-m", "monitor", "replay", path, "--stdout"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    messages = map(json.loads, done.stdout.splitlines())
    rows = [(m["case_id"], m["activity"], m["timestamp"], m.get("resource")) for m in messages]
    assert sorted(rows) == sorted(rows_of(traces))
    assert len(done.stderr.splitlines()) == 1


def test_pm4py_stays_whole_though_its_packages_are_deferred():
    script = (
        "import sys, model.logs.xes, pm4py.read; assert 'matplotlib' not in sys.modules;"
        "assert pm4py.read_xes is pm4py.read.read_xes and pm4py.discover_dfg"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
