"""Reading topics without a consumer group, so with no trace left on the broker."""

import heapq
import math
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from operator import attrgetter

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from model.errors import UserError
from monitor.config import Settings
from monitor.kafka.clients import consumer

STALL_SECONDS = 60


def assign_all(reader: KafkaConsumer, *topics: str) -> list[TopicPartition]:
    """Give the reader every partition of these topics."""
    partitions = []
    for topic in topics:
        if not (numbers := reader.partitions_for_topic(topic)):
            raise UserError(f"The topic {topic} does not exist, or this user may not see it.")
        partitions += [TopicPartition(topic, number) for number in sorted(numbers)]
    reader.assign(partitions)
    return partitions


def read_topic(settings: Settings, topic: str, last: int | None = None) -> Iterator[ConsumerRecord]:
    """The committed records up to the topic's present end, in order within each partition.

    With `last`, only those in that many offsets at the end of each partition.
    """
    with consumer(settings, max_poll_records=10_000) as reader:
        partitions = assign_all(reader, topic)
        ends = reader.end_offsets(partitions)
        if last is not None:
            for partition, first in reader.beginning_offsets(partitions).items():
                reader.seek(partition, max(first, ends[partition] - last))
        yield from read_until(reader, ends)


def read_until(
    reader: KafkaConsumer, ends: Mapping[TopicPartition, int]
) -> Iterator[ConsumerRecord]:
    """Records from the reader's positions up to these offsets, where it is left standing."""
    positions: dict[TopicPartition, int] = {}
    progressed = time.monotonic()
    waiting = set(ends)
    reader.pause(*reader.assignment() - waiting)
    while True:
        # Positions tell when we are there. Records cannot: commit markers take offsets too.
        for partition in list(waiting):
            position = reader.position(partition, timeout_ms=1000)
            if position is not None and position != positions.get(partition):
                positions[partition], progressed = position, time.monotonic()
                if position >= ends[partition]:
                    waiting.remove(partition)
                    reader.pause(partition)
                    reader.seek(partition, ends[partition])
        if not waiting:
            break
        if time.monotonic() - progressed > STALL_SECONDS:
            raise UserError(f"Kafka has sent nothing of {min(waiting).topic} for a minute.")
        for partition, records in reader.poll(timeout_ms=100).items():
            yield from (record for record in records if record.offset < ends[partition])
    reader.resume(*reader.assignment())


def latest(
    reader: KafkaConsumer,
    ends: Mapping[TopicPartition, int],
    count: int,
    wanted: Callable[[ConsumerRecord], bool] = lambda _: True,
    firsts: Mapping[TopicPartition, int] | None = None,
) -> list[ConsumerRecord]:
    """The last `count` wanted records before `ends`, oldest first. The reader is left at `ends`.

    Each partition is read backwards in growing steps, no further than its offset in `firsts`.
    """
    firsts = firsts or reader.beginning_offsets(list(ends))
    found: list[ConsumerRecord] = []
    unread = dict(ends) if count else {}
    # Commit markers and unwanted records take offsets too.
    span = 2 * count // len(ends) + 10
    while unread := {each: end for each, end in unread.items() if end > firsts[each]}:
        starts = {each: max(firsts[each], end - span) for each, end in unread.items()}
        for partition, start in starts.items():
            reader.seek(partition, start)
        oldest: dict[int, int] = {}
        for record in read_until(reader, unread):
            oldest.setdefault(record.partition, record.timestamp)
            if wanted(record):
                found.append(record)
        found = _in_order(found)[-count:]
        cut = found[0].timestamp if len(found) == count else -math.inf
        unread = {
            each: at for each, at in starts.items() if oldest.get(each.partition, math.inf) > cut
        }
        span *= 2
    for partition, end in ends.items():
        reader.seek(partition, end)
    return found


def _in_order(records: list[ConsumerRecord]) -> list[ConsumerRecord]:
    """By time, but in each partition's own order."""
    ordered = sorted(records, key=attrgetter("partition", "offset"))
    partitions = [list(group) for _, group in groupby(ordered, attrgetter("partition"))]
    return list(heapq.merge(*partitions, key=attrgetter("timestamp")))
