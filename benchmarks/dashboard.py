"""The dashboard under load: many open cases, a fast stream, a browser, and subscribers that stall.

The predictions are synthetic and go straight to their topic, so no worker takes up a core.
"""

import argparse
import multiprocessing
import random
import socket
import statistics
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.rig import apache_kafka, fresh_topics
from tests.outputs import alert, prediction, produce
from tests.pages import Dashboard, chromium, fetch
from tests.streams import new_producer

LIFETIME = 5  # events of a case
LONG_CASE = 2000
STALLED = 50
QUERIES = {
    "worklist": "cases",
    "worklist, page 1,000": "cases?sort=finish&offset=50000",
    "worklist by case id": "cases?sort=case&order=desc",
    "search": "cases?q=777",
    "case of 2,000 events": "case?id=long",
    "process": "process",
    "health": "health",
}
# The longest that the page kept the browser from answering a click, since this was last asked.
WATCH_FRAMES = """
    let longest = 0;
    new PerformanceObserver((list) => list.getEntries().forEach((task) => {
        longest = Math.max(longest, task.duration);
    })).observe({ type: "longtask" });
    window.longestTask = () => [longest, (longest = 0)][0];
"""


class Process:
    """Cases that each take a few events and are then replaced, so their number stays the same."""

    def __init__(self, cases, activities):
        self._random = random.Random(0)
        self._names = [f"Check the application {number}" for number in range(activities)]
        self._positions = [0] * cases
        self._ids, self._numbers = list(range(cases)), count(cases)

    def opening(self):
        for slot in range(len(self._ids)):
            for _ in range(1 + slot % (LIFETIME - 1)):
                yield from self._advance(slot)
        for position in range(1, LONG_CASE + 1):
            yield self._prediction("long", position)

    def stream(self):
        while True:
            yield from self._advance(self._random.randrange(len(self._ids)))

    def _advance(self, slot):
        self._positions[slot] += 1
        case_id, position = f"Case {self._ids[slot]}", self._positions[slot]
        yield self._prediction(case_id, position, closed=position == LIFETIME)
        if position == 2 and self._ids[slot] % 20 == 0:
            yield alert(case_id)
        if position == LIFETIME:
            self._ids[slot], self._positions[slot] = next(self._numbers), 0
            yield from self._advance(slot)

    def _prediction(self, case_id, position, closed=False):
        activity, *path = self._random.choices(self._names, k=9)
        others = [{"suffix": path[:length], "probability": 0.05} for length in range(4, 8)]
        hours = {"hour": position + self._random.random(), "hours_left": self._random.random() * 99}
        return prediction(
            case_id, position, activity, path, closed=closed, alternatives=others, **hours
        )


def load(settings, options, filled, begin, sent):
    """In a process of its own, so that it cannot delay what is being timed."""
    process = Process(options.cases, options.activities)
    producer = new_producer(settings, compression_type="lz4")
    opening = process.opening()
    while batch := list(islice(opening, 10_000)):
        produce(settings, producer, batch)
    filled.set()
    begin.wait()
    stream, began = process.stream(), time.monotonic()
    while True:
        time.sleep(0.02)
        while sent.value < (time.monotonic() - began) * options.rate:
            batch = list(islice(stream, 50))
            produce(settings, producer, batch)
            sent.value += sum(kind == "predictions" for kind, _, _ in batch)


def stalled_subscriber(address):
    """Subscribes to everything and reads nothing, as a frozen browser does."""
    where = urlsplit(address)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect((where.hostname, where.port))
    connection.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return connection


def subscribe(address, heard):
    with fetch(f"{address}api/stream?events=prediction") as stream:
        for line in stream:
            heard[line if line.startswith(b"event") else None] += 1


def timed(action):
    began = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - began)


def measure(dashboard, page, settings, seconds):
    """Milliseconds that each thing took, each time."""
    producer, times = new_producer(settings), defaultdict(list)
    page.evaluate("longestTask()")
    deadline = time.monotonic() + seconds

    def appear():
        # The latest event of all puts its case at the top of the list.
        case_id = f"Marker {time.monotonic_ns()}"
        produce(settings, producer, [prediction(case_id, hour=time.monotonic() + 9999)])
        page.evaluate(SEE, case_id)

    while time.monotonic() < deadline:
        times["from Kafka to the page"].append(timed(appear))
        for name, query in QUERIES.items():
            url = f"{dashboard.address}api/{query}"
            times[name].append(timed(lambda url=url: fetch(url).read()))
        time.sleep(random.uniform(0.2, 0.6))
    times["the page's longest task (0: under 50)"].append(page.evaluate("longestTask()"))
    return times


SEE = """(text) => new Promise((resolve) => {
    const look = () => document.querySelector(".cases tbody a").textContent === text && resolve();
    new MutationObserver(look).observe(document.querySelector(".cases tbody"), { childList: true });
    look();
})"""


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--broker", help="a running Kafka (default: start one)")
    arguments.add_argument("--cases", type=int, default=100_000)
    arguments.add_argument("--activities", type=int, default=24)
    arguments.add_argument("--rate", type=int, default=2000, help="predictions a second")
    arguments.add_argument("--seconds", type=int, default=10, help="of each phase")
    arguments.add_argument("--phases", type=int, default=2, help="all but the first have stalls")
    options = arguments.parse_args()
    context = multiprocessing.get_context("spawn")
    filled, begin, sent = context.Event(), context.Event(), context.Value("q", 0)
    with ExitStack() as stack:
        broker = stack.enter_context(apache_kafka(options.broker))
        settings = stack.enter_context(fresh_topics(broker, Path()))
        loader = context.Process(target=load, args=(settings, options, filled, begin, sent))
        loader.start()
        stack.callback(loader.kill)
        filled.wait()
        began = time.monotonic()
        dashboard = stack.enter_context(Dashboard(settings))
        print(
            f"Started on {dashboard.api('status')['open']:,} open cases in "
            f"{time.monotonic() - began:.1f} s ({dashboard.cpu_seconds():.1f} s of CPU), "
            f"{dashboard.memory_bytes() / 1e6:.0f} MB"
        )
        page = stack.enter_context(chromium()).new_page()
        page.add_init_script(WATCH_FRAMES)
        page.goto(f"{dashboard.address}?sort=last_event&order=desc")
        page.wait_for_selector(".cases")
        heard = defaultdict(int)
        threading.Thread(target=subscribe, args=(dashboard.address, heard), daemon=True).start()
        begin.set()
        for phase in range(options.phases):
            with ExitStack() as stalls:
                for _ in range(STALLED if phase else 0):
                    stalls.enter_context(stalled_subscriber(dashboard.address))
                print(f"\nWith {STALLED if phase else 'no'} stalled subscribers:")
                report(dashboard, page, settings, options.seconds, sent, heard)
        export = timed(lambda: fetch(f"{dashboard.address}api/cases.csv").read())
        print(f"\nExport of all open cases: {export / 1000:.1f} s")


def report(dashboard, page, settings, seconds, sent, heard):
    def totals():
        return time.monotonic(), dashboard.cpu_seconds(), sent.value, heard[b"event: prediction\n"]

    before = totals()
    times = measure(dashboard, page, settings, seconds)
    wall, cpu, produced, received = (now - then for now, then in zip(totals(), before, strict=True))
    gaps = heard[b"event: gap\n"]
    print(
        f"  {produced / wall:,.0f} predictions a second; a subscriber got {received / wall:,.0f}, "
        f"with {gaps} gaps\n  {dashboard.api('status')['open']:,} open cases, "
        f"{dashboard.memory_bytes() / 1e6:.0f} MB, {cpu / wall:.0%} of a core"
    )
    for name, each in times.items():
        print(f"  {name:40} median {statistics.median(each):5.0f} ms, worst {max(each):5.0f} ms")


if __name__ == "__main__":
    main()
