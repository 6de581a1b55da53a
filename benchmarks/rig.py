"""What the benchmarks on Apache Kafka share."""

import argparse
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path

from model.logs.reader import read_log
from monitor.config import Settings
from monitor.kafka.local import LocalKafka
from monitor.kafka.topics import Names, prepare_topics
from monitor.logging import configure_logging
from monitor.replay import stream_order
from tests.streams import Follower, encoded, finish, new_admin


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


def log_stream(path, events):
    """The log in time order, again and again under new case ids, up to this many events."""
    defaults = Settings()
    once = list(stream_order(read_log(path, defaults.log, defaults.events.timezone).traces))
    copies = ((f"{case}-{copy}", *rest) for copy in count() for case, *rest in once)
    return list(islice(copies, events))


def log_records(path, events):
    return [encoded(*message) for message in log_stream(path, events)]


def counting_follower(settings):
    """Follows the predictions, and keeps only their number."""
    return Follower(settings, Names.of(settings).predictions, keep=lambda record: None)
