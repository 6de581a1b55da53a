"""Where a claimed partition goes on, and saying so loudly if Kafka has lost what it needs."""

import structlog
from aiokafka import AIOKafkaClient, TopicPartition

from model.errors import UserError
from monitor.kafka.marker import Marker, Position
from monitor.worker.context import Context
from monitor.worker.extent import Extent, differ, find_extent, find_group_offset

log = structlog.get_logger(__name__)

BEGINS_LATE = (
    "The oldest input was deleted before any worker read it, so cases may lack their first "
    "events. `aston backfill` loads them from an export."
)
INCIDENTS = {
    "input_recreated": "The topic was deleted and created again. Reading it from its start; "
    "what was unread in the old one is lost.",
    "input_deleted": "Input was deleted before it was read, and is lost. Raise the topic's "
    "retention, or add workers.",
    "input_truncated": "The broker has lost input that was already answered. Going on from the "
    "topic's present end.",
    "state_deleted": "Records of the state topic were deleted, so cases may lack events and "
    "events may be answered again. Its cleanup.policy must be compact alone. `aston reset` "
    "starts afresh.",
}


async def find_starts(
    context: Context, client: AIOKafkaClient, partition: int, marker: Marker | None
) -> Marker:
    names = context.names
    if marker and marker.partitions != context.partitions:
        raise UserError(
            f"The cases in {names.state} were spread over {marker.partitions} partitions, but "
            f"{names.events} now has {context.partitions}. `aston reset` starts afresh."
        )
    events, inbox, state = (
        TopicPartition(topic, partition) for topic in (names.events, names.inbox, names.state)
    )
    held = await find_extent(client, state)
    if marker:
        state_is_new = differ(marker.state_id, held.topic_id)
    else:
        state_is_new = await find_group_offset(client, names.worker_group, events) > 0
    if state_is_new or held.first > (marker.state_first if marker else 0):
        _report(context, "state_deleted", state, first_offset=held.first)
    return Marker(
        context.partitions,
        await _start_of(context, client, events, marker.events if marker else None),
        await _start_of(context, client, inbox, marker.inbox if marker else None),
        held.topic_id,
        held.first,
    )


async def _start_of(
    context: Context, client: AIOKafkaClient, source: TopicPartition, marked: Position | None
) -> Position:
    extent = await find_extent(client, source)
    offset, incident = go_on_from(marked, extent)
    if marked and incident:
        _report(context, incident, source, marked=marked.offset, going_on_from=offset)
    elif not marked and offset > 0:
        # The input may be far older than the monitor. All of the inbox was meant for it.
        if source.topic == context.names.inbox:
            _report(context, "input_deleted", source, going_on_from=offset)
        else:
            log.warning(BEGINS_LATE, topic=source.topic, partition=source.partition, offset=offset)
    return Position(offset, extent.topic_id)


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


def _report(context: Context, incident: str, source: TopicPartition, **offsets: int) -> None:
    context.meters.incidents.labels(incident).inc()
    log.error(INCIDENTS[incident], topic=source.topic, partition=source.partition, **offsets)
