"""Real `aston` processes for tests and benchmarks."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

PATIENCE = 120
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """Returns the condition's first true value. `what` may be a function that gives the text."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what() if callable(what) else what}")
        time.sleep(0.05)
    return value


def environment(settings):
    """The variables that give a process those of these settings that were set explicitly."""
    tables = settings.model_dump(mode="json", exclude_unset=True)
    return {
        f"ASTON_{section}__{key}".upper(): value if isinstance(value, str) else json.dumps(value)
        for section, values in tables.items()
        for key, value in values.items()
        if value is not None
    }


class Process:
    """`with Process("worker", "--port", 0, settings=settings) as worker:` kills it at the end.

    It runs in an empty folder of its own. `module` is what `python -m` runs.
    """

    def __init__(self, *arguments, settings=None, env=None, module="monitor", python=None):
        self._scratch = tempfile.TemporaryDirectory(prefix="aston-process-")
        self.folder = Path(self._scratch.name, "cwd")
        self.folder.mkdir()
        self._out, self._err = (self.folder.with_name(name) for name in ("out", "err"))
        own = {"PYTHONPATH": str(Path(__file__).parents[1]), **ONE_THREAD}
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                [python or sys.executable, "-P", "-m", module, *map(str, arguments)],
                cwd=self.folder,
                env=os.environ | own | (environment(settings) if settings else {}) | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        self.pid = self.popen.pid

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.kill()
        if kind:
            print(f"Log of process {self.pid}:\n{self.stderr[-6000:]}", file=sys.stderr)
        self._scratch.cleanup()

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def alive(self):
        return self.popen.poll() is None

    def logged(self, text=""):
        """The log lines so far whose message holds this text."""
        whole_lines = self.stderr.split("\n")[:-1]
        lines = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [line for line in lines if text in line["event"]]

    def wait_for(self, condition, what="the condition"):
        """As `wait_until`, but gives up when the process has ended."""

        def check():
            ended = not self.alive
            if not (value := condition()) and ended:
                raise ChildProcessError(f"Ended before {what}:\n{self.stderr[-3000:]}")
            return value

        return wait_until(check, what)

    def wait_for_log(self, text, count=1):
        self.wait_for(lambda: len(self.logged(text)) >= count, f"{count} x {text!r} in the log")
        return self.logged(text)[count - 1]

    def get(self, path):
        """(status, text) from a service that was started with `--port 0`."""
        port = self.wait_for_log("Serving health and metrics")["port"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = direct.open(f"http://127.0.0.1:{port}{path}", timeout=PATIENCE)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read().decode()

    def wait_until_ready(self):
        self.wait_for(lambda: self.get("/readyz")[0] == 200, "being ready")

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def cpu_seconds(self):
        return sum(psutil.Process(self.pid).cpu_times()[:2])

    def memory_bytes(self):
        return psutil.Process(self.pid).memory_info().rss

    def signal(self, number):
        self.popen.send_signal(number)

    @contextmanager
    def paused(self):
        self.signal(signal.SIGSTOP)
        wait_until(lambda: psutil.Process(self.pid).status() == psutil.STATUS_STOPPED)
        yield
        self.signal(signal.SIGCONT)

    def wait(self):
        return self.popen.wait(PATIENCE)

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait()
