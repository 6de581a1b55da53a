"""Both ends of a worker's stream, and an oracle for what should come out.

It uses librdkafka and not the engine, so it shares neither a client nor a rule with the worker.
"""

import dataclasses
import json
import random
import threading
import time
import zlib
from collections import Counter, defaultdict
from itertools import count, islice
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from model.event_message import event_message
from model.events import SECOND, Event, format_time
from model.predictor import Encoding, Predictor
from monitor.kafka.topics import Names
from tests.processes import PATIENCE
from tests.traces import START


def client_options(settings):
    return {
        "bootstrap.servers": settings.kafka.brokers,
        "log_level": 0,
        "reconnect.backoff.max.ms": 300,
        "topic.metadata.refresh.interval.ms": 2000,
        "socket.nagle.disable": True,
        # A broker that has just started may not know a topic yet, which would fail the messages.
        "topic.metadata.propagation.max.ms": 3_600_000,
    }


def new_producer(settings, **options):
    """Keyed as Java's producer keys. Write each dot in an option's name as an underscore."""
    ours = {"enable.idempotence": True, "partitioner": "murmur2_random", "linger.ms": 2}
    theirs = {name.replace("_", "."): value for name, value in options.items()}
    return Producer(client_options(settings) | ours | theirs)


def new_admin(settings):
    return AdminClient(client_options(settings))


def finish(futures):
    """Wait for what an admin call returned."""
    return [future.result(PATIENCE) for future in futures.values()]


def encoded(case_id, event, end=False):
    return case_id.encode(), json.dumps(event_message(case_id, event, end)).encode()


def send(producer, topic, records, **options):
    for key, value in records:
        while True:
            try:
                producer.produce(topic, value, key, **options)
                break
            except BufferError:
                producer.poll(0.05)
    assert producer.flush(PATIENCE) == 0


def random_stream(seed, running=50, prefix="case"):
    """(case id, event, end) without end, from `running` interleaved cases of about eight events."""
    rng = random.Random(seed)
    ids = (f"{prefix}-{number}" for number in count())
    cases = [next(ids) for _ in range(running)]
    now = START
    while True:
        slot, end = rng.randrange(running), rng.random() < 1 / 8
        now += rng.randint(1, 200) * SECOND
        yield cases[slot], Event(rng.choice("ABCDE"), now), end
        if end:
            cases[slot] = next(ids)


def altered(checkpoint):
    """Another model of the same shape."""
    weights = {name: 0.9 * values for name, values in checkpoint.weights.items()}
    return dataclasses.replace(checkpoint, weights=weights)


class Follower:
    """Reads a topic's committed records in a thread. `keep` turns each into what is kept."""

    def __init__(self, settings, topic, keep=lambda record: json.loads(record.value()), wait_ms=50):
        self.kept = []
        self._keep = keep
        self._done = threading.Event()
        options = {"group.id": "unused", "enable.auto.commit": False, "fetch.wait.max.ms": wait_ms}
        # It would pause for a second whenever its queue is full.
        options |= {"isolation.level": "read_committed", "fetch.queue.backoff.ms": 10}
        self._reader = Consumer(client_options(settings) | options)
        partitions = self._reader.list_topics(topic, PATIENCE).topics[topic].partitions
        self._reader.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in partitions])
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
        self._reader.close()

    def _follow(self):
        while not self._done.is_set():
            if (first := self._reader.poll(0.1)) is not None:
                records = [first, *self._reader.consume(10_000, 0)]
                self.kept += [self._keep(record) for record in records if not record.error()]


class Audit(NamedTuple):
    lost: int = 0
    wrong: int = 0
    duplicates: int = 0


class Oracle:
    """Knows what was sent, and predicts from each prefix anew. Takes models by version."""

    def __init__(self, settings, **checkpoints):
        self._predictors = {
            version: Predictor(checkpoint, settings.search, settings.forecast)
            for version, checkpoint in checkpoints.items()
        }
        self.cases = defaultdict(list)
        self.ended = set()
        self.count = 0

    def note(self, stream):
        """Returns the records to send for these (case id, event, end)."""
        records = []
        for case_id, event, end in stream:
            self.cases[case_id].append(event)
            if end:
                self.ended.add(case_id)
            records.append(encoded(case_id, event, end))
        self.count += len(records)
        return records

    def audit(self, predictions):
        times = Counter((message["case_id"], message["position"]) for message in predictions)
        wrong = sum(not self.is_right(message) for message in predictions)
        lost = sum(
            (case_id, position + 1) not in times
            for case_id, events in self.cases.items()
            for position in range(len(events))
        )
        return Audit(lost, wrong, times.total() - len(times))

    def audit_cases(self, messages):
        times = Counter(message["case_id"] for message in messages)
        wrong = sum(
            [(event["activity"], event["timestamp"]) for event in message["events"]]
            != [
                (event.activity, format_time(event.time))
                for event in self.cases[message["case_id"]]
            ]
            for message in messages
        )
        return Audit(len(self.ended - times.keys()), wrong, times.total() - len(times))

    def is_right(self, message):
        case_id, length = message["case_id"], message["position"]
        events = self.cases.get(case_id, [])
        if length > len(events):
            return False
        closed = case_id in self.ended and length == len(events)
        arrived = message["timestamp"] if "late" in message["flags"] else None
        expected = self.answer(case_id, events[:length], closed, message["model"], arrived)
        if not arrived:
            event = events[length - 1]
            expected |= {"activity": event.activity, "timestamp": format_time(event.time)}
        return expected.items() <= message.items()

    def answer(self, case_id, prefix, closed, version="v1", arrived=None):
        """The fields that depend on the whole prefix. `arrived` is a late event's timestamp."""
        fields = {"position": len(prefix), "closed": closed, "suffix": []}
        if not closed:
            predict = self._predictors[version].predict
            fields |= predict([(case_id, prefix, len(prefix), Encoding())])[0]
            for length, event in enumerate(prefix[:-1], 1):
                if fields["forecast"] and format_time(event.time) == arrived:
                    [then] = predict([(case_id, prefix[:length], length, Encoding())])
                    fields["forecast"]["surprise"] = then["forecast"]["surprise"]
        return fields


class Load:
    """Sends a stream at a steady rate, in a thread, until it is stopped.

    One case in five has a key other than its id, so most of those are forwarded.
    """

    def __init__(self, settings, oracle, stream, rate):
        self.acknowledged, self.failures = 0, []
        self.delivered = {}  # the last offset in each partition
        self._producer, self._topic = new_producer(settings), Names.of(settings).events
        self._oracle, self._stream, self._rate = oracle, stream, rate
        self._extra = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._send, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def burst(self, events):
        self._extra += events

    def stop(self):
        self._done.set()
        self._thread.join()

    def _send(self):
        began, sent = time.monotonic(), 0
        while not self._done.wait(0.02):
            due = int((time.monotonic() - began) * self._rate) + self._extra - sent
            for key, value in self._oracle.note(islice(self._stream, due)):
                used = key if zlib.crc32(key) % 5 else b"other" + key
                self._producer.produce(self._topic, value, used, on_delivery=self._note)
            sent += due
            self._producer.poll(0)
        self._producer.flush(PATIENCE)

    def _note(self, error, record):
        if error:
            self.failures.append(error)
        else:
            self.acknowledged += 1
            self.delivered[record.partition()] = record.offset()
