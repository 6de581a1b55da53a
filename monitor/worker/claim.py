"""Taking a partition over: fence its last owner, then read its state."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

from aiokafka import AIOKafkaClient, TopicPartition, errors

from monitor.engine import Outputs, Shard
from monitor.kafka.marker import MARKER_KEY, Marker
from monitor.worker.context import Context
from monitor.worker.extent import find_extent
from monitor.worker.feed import UNPACK_RECORDS
from monitor.worker.fetching import Batch, fetch, leader
from monitor.worker.turns import let_traffic_pass
from monitor.worker.writer import GIVE_UP_SECONDS, Writer

CLAIM = (b"!claim", b"{}")
STATE_FETCH_BYTES = 1024 * 1024
STATE_WAIT_MS = 20


async def claim(
    context: Context, writer: Writer, shard: Shard, partition: int, progress: Callable[[], None]
) -> Marker | None:
    """Fills the shard, and returns the marker that goes with its state, if there is one yet."""
    await writer.start()
    # Once this record can be read, so can all that earlier owners committed.
    claimed_at = await writer.commit(Outputs(), CLAIM)
    source = TopicPartition(context.names.state, partition)
    first = (await find_extent(writer.client, source)).first
    marker = None
    async for records in _read(writer.client, source, first, claimed_at):
        async with context.turn:
            marker = _restore(shard, records) or marker
            await let_traffic_pass()
        progress()
    shard.resume(time.time())
    return marker


def _restore(shard: Shard, records: list[Any]) -> Marker | None:
    marker = None
    for record in records:
        key = record.key
        if key == MARKER_KEY:
            marker = record.value
        elif not key.startswith(b"!"):
            shard.restore(key, record.value)
    return Marker.decode(marker) if marker else None


async def _read(
    client: AIOKafkaClient, source: TopicPartition, offset: int, last: int
) -> AsyncIterator[list[Any]]:
    while offset <= last:
        async with asyncio.timeout(GIVE_UP_SECONDS):
            batch = await _next_batch(client, source, offset)
        while offset < batch.end:
            yield batch.take(UNPACK_RECORDS)
            offset = batch.taken_to


async def _next_batch(client: AIOKafkaClient, source: TopicPartition, offset: int) -> Batch:
    while True:
        if (node := leader(client, source)) is None:
            raise errors.LeaderNotAvailableError(source)
        answers = await fetch(client, node, {source: offset}, STATE_FETCH_BYTES, STATE_WAIT_MS)
        if not isinstance(batch := answers[source], Batch):
            raise batch
        if batch.end > offset:
            return batch
