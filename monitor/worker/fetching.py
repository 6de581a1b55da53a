"""Fetching from Kafka in whole batches, on aiokafka's connections but past its consumer.

That consumer builds a Python object for each record, cannot hold back one partition without
stalling the others, and moves on in silence when an offset is gone.
"""

import random
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from aiokafka import AIOKafkaClient, TopicPartition, errors
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.record.memory_records import MemoryRecords

from monitor.worker.aiokafka_fixes import READ_COMMITTED, CommittedRecords

MAX_RESPONSE_BYTES = 16 * 1024 * 1024


@dataclass(slots=True)
class Batch:
    """What one fetch gave for one partition. It stays packed until its records are taken."""

    source: TopicPartition
    start: int
    # The offsets from start to end may hold few records or none: commit markers take offsets too.
    end: int
    stable_end: int  # where the partition's committed records ended
    size: int
    fetched_at: float
    records: CommittedRecords

    def take(self, count: int) -> list[Any]:
        return list(islice(self.records.unpacked, count))

    @property
    def taken_to(self) -> int:
        return int(self.records.next_fetch_offset)


async def fetch(
    client: AIOKafkaClient,
    node: int,
    offsets: dict[TopicPartition, int],
    size: int,
    wait_ms: int,
) -> dict[TopicPartition, Batch | errors.KafkaError]:
    """Asks their leader for about `size` bytes of each partition, waiting for the first record."""
    wanted = defaultdict(list)
    # Only the first partition with records is sure to get a batch that is larger than `size`.
    for source, offset in random.sample(list(offsets.items()), len(offsets)):
        wanted[source.topic].append((source.partition, offset, size))
    request = FetchRequest(wait_ms, 1, MAX_RESPONSE_BYTES, READ_COMMITTED, list(wanted.items()))
    return dict(_answers(await client.send(node, request), offsets))


def _answers(
    response: Any, offsets: dict[TopicPartition, int]
) -> Iterator[tuple[TopicPartition, Batch | errors.KafkaError]]:
    now = time.monotonic()
    aborted_at = -3 if response.API_VERSION >= 11 else -2
    for topic, partitions in response.topics:
        for fields in partitions:
            partition, error, _, stable_end, *_, data = fields
            source = TopicPartition(topic, partition)
            if error:
                yield source, errors.for_code(error)(source)
                continue
            start, data = offsets[source], data or b""
            records = CommittedRecords(source, data, fields[aborted_at], start)
            end = max(_batch_ends(data), default=start)
            yield source, Batch(source, start, end, stable_end, len(data), now, records)


def _batch_ends(data: bytes) -> Iterable[int]:
    """Reads only the headers. A response may end in part of a batch, which does not count."""
    batches = MemoryRecords(data)
    while batches.has_next():
        yield batches.next_batch().next_offset


def leader(client: AIOKafkaClient, source: TopicPartition) -> int | None:
    node = client.cluster.leader_for_partition(source)
    return None if node == -1 else node
