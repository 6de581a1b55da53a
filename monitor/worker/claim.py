"""Taking a partition over: fence its last owner, read its state, find where its input goes on."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import Any

import structlog
from aiokafka import AIOKafkaClient, TopicPartition, errors

from model.errors import UserError
from monitor.engine import Outputs, Shard
from monitor.kafka.marker import MARKER_KEY, Marker, Position
from monitor.worker.context import Context
from monitor.worker.extent import Extent, differ, find_extent
from monitor.worker.feed import UNPACK_RECORDS
from monitor.worker.fetching import Batch, fetch, leader
from monitor.worker.turns import let_traffic_pass
from monitor.worker.writer import GIVE_UP_SECONDS, Writer

log = structlog.get_logger(__name__)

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
    if first > 0:
        context.meters.incidents.labels("state_deleted").inc()
        log.error(
            "Records were deleted from the state topic, so cases may have lost events. "
            "Its cleanup.policy must be compact and nothing else.",
            topic=source.topic,
            partition=partition,
            first_offset=first,
        )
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


async def find_starts(
    context: Context, client: AIOKafkaClient, partition: int, marker: Marker | None
) -> Marker:
    """Where the events and the inbox go on: at the marker, unless Kafka no longer has that."""
    names = context.names
    if marker and marker.partitions != context.partitions:
        raise UserError(
            f"The cases in {names.state} were spread over {marker.partitions} partitions, but "
            f"{names.events} now has {context.partitions}. `aston reset` starts afresh."
        )
    starts = []
    for topic, marked in (
        (names.events, marker and marker.events),
        (names.inbox, marker and marker.inbox),
    ):
        extent = await find_extent(client, TopicPartition(topic, partition))
        offset, incident = go_on_from(marked, extent)
        if incident and marked:
            context.meters.incidents.labels(incident).inc()
            where = {"topic": topic, "partition": partition}
            log.error(INCIDENTS[incident], **where, marked=marked.offset, going_on_from=offset)
        starts.append(Position(offset, extent.topic_id))
    return Marker(context.partitions, *starts)


INCIDENTS = {
    "input_recreated": "The topic was deleted and created again. Reading it from its start; "
    "what was unread in the old one is lost.",
    "input_deleted": "Input was deleted before it was read, and is lost. Raise the topic's "
    "retention, or add workers.",
    "input_truncated": "The broker has lost input that was already answered. Going on from the "
    "topic's present end.",
}


def go_on_from(marked: Position | None, extent: Extent) -> tuple[int, str | None]:
    """The offset to read next, and the incident that makes it differ from the marker's."""
    if marked is None:
        return extent.first, None
    if differ(marked.topic_id, extent.topic_id):
        return extent.first, "input_recreated"
    if marked.offset < extent.first:
        return extent.first, "input_deleted"
    if marked.offset <= extent.end:
        return marked.offset, None
    if marked.topic_id and extent.topic_id:
        return extent.end, "input_truncated"
    return extent.first, "input_recreated"
