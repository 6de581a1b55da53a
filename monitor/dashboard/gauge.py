"""Asking Kafka, every other second, whether it is there and who is behind."""

import threading
import time
from collections.abc import Callable
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError, UnknownTopicOrPartitionError

from monitor.config import Settings
from monitor.dashboard.feed import Feed
from monitor.kafka.clients import consumer
from monitor.kafka.consumer import Offsets
from monitor.kafka.topics import Names

PERIOD_SECONDS = 2
TIMEOUT_MS = 5000
STALL_SECONDS = 30


class Gauge:
    def __init__(
        self,
        settings: Settings,
        feed: Feed,
        note: Callable[[dict[str, Any]], None],
        stop: threading.Event,
    ) -> None:
        self._settings, self._feed, self._note, self._stop = settings, feed, note, stop
        self._names = Names.of(settings)
        self._read = -1
        self._moved = time.monotonic()

    def run(self) -> None:
        # It only asks for the group's offsets. It never joins the group, polls or commits.
        with consumer(self._settings, group_id=self._names.worker_group) as reader:
            while not self._stop.is_set():
                self._note(self._measure(reader))
                self._stop.wait(PERIOD_SECONDS)

    def _measure(self, reader: KafkaConsumer) -> dict[str, Any]:
        positions = self._feed.positions
        try:
            ends: Offsets = {}
            for topic in {self._names.predictions, *(each.topic for each in positions)}:
                ends |= reader.end_offsets(_partitions(reader, topic), TIMEOUT_MS)
        except KafkaError:
            self._moved = time.monotonic()
            return {"problem": "The broker does not answer. Still trying.", "worker_lag": None}
        return {
            "problem": None,
            "behind": sum(max(ends.get(each, 0) - at, 0) for each, at in positions.items()),
            "worker_lag": self._worker_lag(reader),
            "workers_stalled": time.monotonic() - self._moved > STALL_SECONDS,
        }

    def _worker_lag(self, reader: KafkaConsumer) -> int | None:
        """None if we may not ask."""
        try:
            inputs = _partitions(reader, self._names.events)
            firsts = reader.beginning_offsets(inputs, TIMEOUT_MS)
            read = {
                each: max(firsts[each], reader.committed(each, timeout_ms=TIMEOUT_MS) or 0)
                for each in inputs
            }
            ends = reader.end_offsets(inputs, TIMEOUT_MS)
        except KafkaError:
            self._moved = time.monotonic()
            return None
        # A transactional producer's last commit marker takes an offset that nobody reads.
        lag = sum(waiting for each in inputs if (waiting := ends[each] - read[each]) > 1)
        if not lag or sum(read.values()) != self._read:
            self._read, self._moved = sum(read.values()), time.monotonic()
        return lag


def _partitions(reader: KafkaConsumer, topic: str) -> list[TopicPartition]:
    if not (numbers := reader.partitions_for_topic(topic)):
        raise UnknownTopicOrPartitionError(topic)
    return [TopicPartition(topic, number) for number in numbers]
