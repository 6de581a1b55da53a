"""What the benchmarks on Apache Kafka share."""

import argparse
import gc
import tempfile
import time
import uuid
from collections import defaultdict, deque
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path

import numpy as np

from model.events import stream_order
from model.logs.reader import read_log
from monitor.config import Settings
from monitor.kafka.local import LocalKafka
from monitor.kafka.topics import Names, prepare_topics
from monitor.logging import configure_logging
from tests.processes import wait_until
from tests.streams import Follower, encoded, finish, new_admin, new_producer, send


def parser(description, log=False):
    options = argparse.ArgumentParser(description=description)
    if log:
        options.add_argument("log", type=Path)
    options.add_argument("--models", required=True, type=Path, help="a store from `aston train`")
    options.add_argument("--broker", help="a running Kafka (default: start one)")
    return options


@contextmanager
def apache_kafka(address):
    configure_logging("warning")
    with ExitStack() as stack:
        if not address:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            address = stack.enter_context(LocalKafka(folder)).address
        yield address


@contextmanager
def fresh_topics(broker, models, **sections):
    """Yields settings with a namespace of their own, whose topics are deleted afterwards."""
    kafka = {"brokers": broker, "namespace": f"bench-{uuid.uuid4().hex[:12]}"}
    settings = Settings(kafka=kafka, models={"store": str(models.resolve())}, **sections)
    prepare_topics(settings)
    try:
        yield settings
    finally:
        admin = new_admin(settings)
        ours = [name for name in admin.list_topics().topics if name.startswith(kafka["namespace"])]
        finish(admin.delete_topics(ours))


def read_stream(path):
    defaults = Settings()
    return list(stream_order(read_log(path, defaults.log, defaults.events.timezone).traces))


def log_stream(path, events):
    """The log in time order, again and again under new case ids, up to this many events if any."""
    once = read_stream(path)
    copies = ((f"{case}-{copy}", *rest) for copy in count() for case, *rest in once)
    return islice(copies, events)


def log_records(path, events):
    return [encoded(*message) for message in log_stream(path, events)]


def counting_follower(settings):
    """Follows the predictions, and keeps only their number."""
    return Follower(settings, Names.of(settings).predictions, keep=lambda record: None)


def work_off(settings, answers, processes, records):
    """CPU and wall seconds in which running processes answer a backlog of these records."""
    expected = len(answers.kept) + len(records)
    with ExitStack() as pauses:
        for process in processes:
            pauses.enter_context(process.paused())
        send(new_producer(settings, linger_ms=20), Names.of(settings).events, records)
        cpu, began = sum(process.cpu_seconds() for process in processes), time.monotonic()
    processes[0].wait_for(lambda: len(answers.kept) >= expected, "all answers")
    return sum(process.cpu_seconds() for process in processes) - cpu, time.monotonic() - began


def timing_follower(settings):
    """Keeps the key and the arrival time of each prediction."""
    topic = Names.of(settings).predictions
    return Follower(settings, topic, keep=lambda record: (record.key(), time.monotonic()))


def paced(settings, answers, records, rate):
    """Sends at a steady rate. Returns (key, seconds from the intended send to the answer)."""
    producer, topic = new_producer(settings, linger_ms=0), Names.of(settings).events
    producer.list_topics(topic)
    # The first record of an idempotent producer waits for its id.
    send(producer, topic, [(b"warm-up", b"rejected")])
    gc.disable()  # A collection here would count as the worker's delay.
    seen, intended, began = len(answers.kept), defaultdict(deque), time.monotonic()
    for number, (key, value) in enumerate(records):
        due = began + number / rate
        if (early := due - time.monotonic()) > 0:
            producer.poll(0)
            time.sleep(max(early, 0.001))
        producer.produce(topic, value, key)
        intended[key].append(due)
    wait_until(lambda: len(answers.kept) >= seen + len(records), "all answers")
    gc.enable()
    return [(key, arrived - intended[key].popleft()) for key, arrived in answers.kept[seen:]]


def describe_delays(seconds):
    median, p99, longest = 1000 * np.percentile(seconds, [50, 99, 100])
    return f"median {median:.0f} ms, p99 {p99:.0f} ms, longest {longest:.0f} ms"
