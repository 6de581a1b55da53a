"""Asking a broker which topic goes by a name, and which offsets a partition holds."""

import uuid
from dataclasses import dataclass
from typing import Any

from aiokafka import AIOKafkaClient, TopicPartition, errors
from aiokafka.client import CoordinationType
from aiokafka.protocol import types
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.offset import OffsetRequest, OffsetResetStrategy

from monitor.worker.fetching import leader

TEXT, TAGS = types.CompactString("utf-8"), ("tags", types.TaggedFields)
ID = (("id_high", types.Int64), ("id_low", types.Int64))


@dataclass(frozen=True)
class Extent:
    topic_id: str | None
    first: int
    end: int


async def find_extent(client: AIOKafkaClient, source: TopicPartition) -> Extent:
    if (node := leader(client, source)) is None:
        raise errors.LeaderNotAvailableError(source)
    return Extent(
        await find_topic_id(client, node, source.topic),
        await _offset(client, node, source, OffsetResetStrategy.EARLIEST),
        await _offset(client, node, source, OffsetResetStrategy.LATEST),
    )


async def find_topic_id(client: AIOKafkaClient, node: int, topic: str) -> str | None:
    """None if there is no such topic, or if the broker is older than topic ids (Kafka 2.8)."""
    try:
        answer = await client.send(node, _TopicIdRequest(topic))
    except NotImplementedError:
        return None
    number = (answer.id_high % 2**64) << 64 | answer.id_low % 2**64
    return str(uuid.UUID(int=number)) if number else None


async def find_group_offset(client: AIOKafkaClient, group: str, source: TopicPartition) -> int:
    """-1 if the group has committed none."""
    node = await client.coordinator_lookup(CoordinationType.GROUP, group)
    answer = await client.send(
        node, OffsetFetchRequest(group, [(source.topic, [source.partition])])
    )
    return max((offset for _, found in answer.topics for _, offset, *_ in found), default=-1)


def differ(one: str | None, other: str | None) -> bool:
    return bool(one and other) and one != other


async def _offset(client: AIOKafkaClient, node: int, source: TopicPartition, which: int) -> int:
    request = OffsetRequest(-1, 0, [(source.topic, [(source.partition, which)])])
    ((_, ((_, error, _, offset, *_),)),) = (await client.send(node, request)).topics
    if error:
        raise errors.for_code(error)(source)
    return int(offset)


# aiokafka's Metadata request stops short of version 10, which brought topic ids.
class _MetadataResponse(Response):  # type: ignore[misc]
    """Read only as far as the first topic's id."""

    API_KEY, API_VERSION = 3, 10
    BROKER = (("id", types.Int32), ("host", TEXT), ("port", types.Int32), ("rack", TEXT), TAGS)
    SCHEMA = types.Schema(
        ("throttle_time_ms", types.Int32),
        ("brokers", types.CompactArray(*BROKER)),
        ("cluster_id", TEXT),
        ("controller_id", types.Int32),
        ("topic_count", types.UnsignedVarInt32),
        ("error_code", types.Int16),
        ("name", TEXT),
        *ID,
    )


class _MetadataRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = _MetadataResponse
    SCHEMA = types.Schema(
        ("topics", types.CompactArray(*ID, ("name", TEXT), TAGS)),
        ("allow_auto_topic_creation", types.Boolean),
        ("include_cluster_authorized_operations", types.Boolean),
        ("include_topic_authorized_operations", types.Boolean),
        TAGS,
    )


class _TopicIdRequest(Request[_MetadataRequest]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def build(self, struct: Any) -> Any:
        return struct([(0, 0, self._topic, {})], False, False, False, {})
