"""Time and memory of reading logs, each figure from a process of its own.

scale LOG.xes.gz   the log and ten times the log, as XES and CSV, beside pm4py and pandas alone
commands LOG       inspect, replay --stdout and predict, on five events and on the whole log
counts FOLDER      the cases and events that each XES log gives, beside its tags
    cuts FOLDER        how many running cases are recognised when each is cut after half its events
"""

import argparse
import csv
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median_high
from zoneinfo import ZoneInfo

from model.events import Trace, format_time
from model.logs.reader import read_log
from model.logs.settings import LogSettings
from model.logs.unfinished import mark_unfinished

READ = (
    "import sys, pathlib, zoneinfo; from model.logs.reader import read_log;"
    "from model.logs.settings import LogSettings;"
    "read_log(pathlib.Path(sys.argv[1]), LogSettings(), zoneinfo.ZoneInfo('UTC'))"
)
PM4PY = (
    "import sys, pm4py; pm4py.read_xes(sys.argv[1], variant='iterparse',"
    "return_legacy_log_object=True, encoding=None, show_progress_bar=False)"
)
# The same job, without its checks: every cell as text, then each case's events in time order.
PANDAS = """
import sys, pandas
table = pandas.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
table["timestamp"] = pandas.to_datetime(table["timestamp"], format="ISO8601").astype("int64")
cases = {}
for row in table.sort_values("timestamp", kind="stable").itertuples(index=False):
    cases.setdefault(row[0], []).append(row)
"""
WRITE_CSV = "import sys; from benchmarks.reading import write_csv; write_csv(*sys.argv[1:])"


def measure(title, *arguments):
    """CPU time includes child processes. Memory is the peak of the largest process."""
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{title:32}{wall:7.1f} s{cpu:7.1f} CPU-s{usage.ru_maxrss / 1024:7.0f} MB", flush=True)


def write_csv(log, path):
    traces = read_log(Path(log), LogSettings(), ZoneInfo("UTC")).traces
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(("case_id", "activity", "timestamp", "resource", "lifecycle"))
        for trace in traces:
            rows.writerows(
                (trace.case_id, e.activity, format_time(e.time), e.resource, e.lifecycle)
                for e in trace.events
            )


def plain_csv(log, folder):
    """Written by another process, since a child's peak memory starts from its parent's."""
    subprocess.run([sys.executable, "-c", WRITE_CSV, log, folder / "log.csv"], check=True)
    return folder / "log.csv"


def multiply_xes(log, path, times):
    with path.open("wb") as file:
        for copy in range(times):
            with gzip.open(log) as lines:
                inside = unnamed = False
                for line in lines:
                    if b"<trace>" in line:
                        inside = unnamed = True
                    if unnamed and b'"concept:name"' in line:
                        line, unnamed = line.replace(b'value="', b'value="%d-' % copy), False
                    if (inside or not copy) and b"</log>" not in line:
                        file.write(line)
        file.write(b"</log>")


def multiply_csv(log, path, times):
    with path.open("wb") as file:
        for copy in range(times):
            with log.open("rb") as lines:
                header = next(lines)
                file.write(b"" if copy else header)
                file.writelines(b"%d-%b" % (copy, line) for line in lines)


def scale(given, folder):
    formats = {
        "XES": (given.path, multiply_xes, "pm4py", PM4PY),
        "CSV": (plain_csv(given.path, folder), multiply_csv, "pandas", PANDAS),
    }
    for name, (log, multiply, rival, script) in formats.items():
        for times in given.times:
            multiply(log, path := folder / f"copies.{name.lower()}", times)
            measure(f"{name} x{times}", "-c", READ, path)
            if times == 1 or given.rivals:
                measure(f"{name} x{times}, {rival} alone", "-c", script, path)


def commands(given, folder):
    from tests.logs import as_csv, as_xes
    from tests.traces import log

    (folder / "tiny.csv").write_bytes(as_csv(log("ABC", "AB")))
    (folder / "tiny.xes").write_bytes(as_xes(log("ABC", "AB")))
    for path in (folder / "tiny.csv", folder / "tiny.xes", plain_csv(given.path, folder)):
        measure(f"inspect {path.name}", "-m", "monitor", "inspect", path)
        measure(f"replay --stdout {path.name}", "-m", "monitor", "replay", path, "--stdout")
        if given.models:
            predict = ("-m", "monitor", "predict", path, "--models", given.models)
            measure(f"predict {path.name}", *predict)
            measure(f"predict --open {path.name}", *predict, "--open")


def counts(given, _):
    for path in sorted(given.path.glob("*.xes.gz")):
        traces = read_log(path, LogSettings(), ZoneInfo("UTC")).traces
        found = len(traces), sum(len(trace.events) for trace in traces)
        xml = gzip.decompress(path.read_bytes())
        tags = xml.count(b"<trace>"), xml.count(b"<event>")
        print(f"{path.name:48}{found[0]:8,}{found[1]:9,}  {'right' if found == tags else tags}")


def cuts(given, _):
    for path in sorted(given.path.glob("*.xes.gz")):
        traces = read_log(path, LogSettings(), ZoneInfo("UTC")).traces
        cut = median_high(event.time for trace in traces for event in trace.events)
        known = [Trace(t.case_id, [e for e in t.events if e.time <= cut]) for t in traces]
        running = {t.case_id for t in traces if t.events[0].time <= cut < t.events[-1].time}
        marked = mark_unfinished([trace for trace in known if trace.events])
        found = {trace.case_id for trace in marked if not trace.finished}
        right, wrong = len(found & running), len(found - running)
        print(f"{path.name:48}{len(running):6,} running{right:6,} found{wrong:6,} wrongly")


def main():
    jobs = {job.__name__: job for job in (scale, commands, counts, cuts)}
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("job", choices=jobs)
    options.add_argument("path", type=Path)
    options.add_argument("--times", type=int, nargs="+", default=[1, 10], help="sizes for scale")
    options.add_argument("--rivals", action="store_true", help="run them at every size")
    options.add_argument("--models", type=Path, help="a store trained on LOG, for predict")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        jobs[given.job](given, Path(folder))


if __name__ == "__main__":
    main()
