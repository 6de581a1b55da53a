import gzip
from zoneinfo import ZoneInfo

import pytest

from model.logs.reader import read_log
from model.logs.settings import LogSettings
from model.logs.summary import summarise

# All twelve take a minute: `python -m benchmarks.reading counts FOLDER` reads them whole.
COUNTS = {
    "SEPSIS": (1050, 15_214, 16, 846),
    "Helpdesk": (4580, 21_348, 14, 226),
    "env_permit": (1434, 8577, 27, 116),
}


@pytest.mark.parametrize("name", COUNTS)
def test_the_published_figures(public_logs, name):
    log = read_log(public_logs / f"{name}.xes.gz", LogSettings(), ZoneInfo("UTC"))
    found = summarise(log.traces)
    assert (found.cases, found.events, found.activities, found.variants) == COUNTS[name]
    assert found.unfinished < 0.01 * found.cases


def test_the_beginning_of_each_log_loses_no_event(public_logs, read):
    paths = sorted(public_logs.glob("*.xes.gz"))
    assert len(paths) == 12
    for path in paths:
        with gzip.open(path) as file:
            start = b""
            while b"</trace>" not in (block := file.read(2**19)):  # some have megabytes of metadata
                start += block
        start = (start + block).rpartition(b"</trace>")[0]
        traces = read(start + b"</trace></log>").traces
        events = sum(len(trace.events) for trace in traces)
        assert (len(traces), events) == (start.count(b"<trace>"), start.count(b"<event>"))
