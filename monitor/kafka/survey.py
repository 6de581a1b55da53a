"""Asking a cluster what exists and what this user may do. Nothing is changed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from aiokafka.protocol.coordination import FindCoordinatorRequest
from aiokafka.protocol.group import HeartbeatRequest
from aiokafka.protocol.transaction import InitProducerIdRequest
from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from model.errors import UserError
from monitor.config import Settings
from monitor.kafka.clients import consumer
from monitor.kafka.layout import Finding, config_findings, partition_findings
from monitor.kafka.names import Names
from monitor.kafka.probe import ask
from monitor.kafka.rights import Right


@dataclass(frozen=True)
class Topic:
    # 0 if it is missing or hidden from this user.
    partitions: int
    missing: bool
    # As in {"READ", "DESCRIBECONFIGS"}. None if the broker does not say.
    allowed: frozenset[str] | None

    def allows(self, operation: str) -> bool:
        return self.allowed is None or operation.upper() in self.allowed


@contextmanager
def explaining_failures(settings: Settings) -> Iterator[None]:
    """For a command that cannot go on when Kafka fails it midway."""
    try:
        yield
    except errors.KafkaError as error:
        raise UserError(f"Kafka at {settings.kafka.brokers} failed: {error}") from None


def describe_topics(client: KafkaAdminClient, topics: list[str]) -> dict[str, Topic]:
    described = {}
    for answer in client.describe_topics(topics):
        error = errors.for_code(answer["error_code"])
        operations = answer.get("authorized_operations")
        allowed = frozenset(name.replace("_", "") for name in operations) if operations else None
        described[answer["name"]] = Topic(
            partitions=len(answer["partitions"]),
            missing=error is errors.UnknownTopicOrPartitionError,
            allowed=frozenset() if error is errors.TopicAuthorizationFailedError else allowed,
        )
    return described


def is_granted(settings: Settings, right: Right, topics: Mapping[str, Topic]) -> bool:
    if right.resource == "topic":
        return topics[right.name].allows(right.operation)
    # Each request is one that a broker authorises first and then finds pointless or invalid.
    brokers = settings.kafka.brokers.split(",")
    if right.resource == "transactional-id":
        request = InitProducerIdRequest(f"{right.name}0", transaction_timeout_ms=-1)
    elif right.operation == "Read":
        request = HeartbeatRequest(right.name, generation_id=0, member_id="not-a-member")
    else:
        request = FindCoordinatorRequest(right.name, coordinator_type=0)
    error = errors.for_code(ask(settings.kafka, brokers, request).error_code)
    return not issubclass(error, errors.AuthorizationError)


def layout_findings(
    client: KafkaAdminClient, names: Names, topics: Mapping[str, Topic]
) -> Iterator[Finding]:
    """What is wrong with those of these topics that exist."""
    found = {name: topic for name, topic in topics.items() if topic.partitions}
    yield from partition_findings(names, {name: topic.partitions for name, topic in found.items()})
    resources = [
        ConfigResource("topic", name)
        for name, topic in found.items()
        if topic.allows("DescribeConfigs")
    ]
    described = client.describe_configs(resources, config_filter="all").get("topic", {})
    for kind, name in names.topics.items():
        configs = {key: config["value"] for key, config in described.get(name, {}).items()}
        yield from config_findings(kind, name, configs)


def count_partitions(settings: Settings, topic: str) -> int:
    """0 if the topic is missing, or hidden from this user."""
    with explaining_failures(settings), consumer(settings) as reader:
        return len(reader.partitions_for_topic(topic))


def may_create(client: KafkaAdminClient, topic: str) -> bool:
    trial = {topic: {"num_partitions": 1, "replication_factor": 1}}
    (answer,) = client.create_topics(trial, validate_only=True, raise_errors=False)["topics"]
    return not issubclass(errors.for_code(answer["error_code"]), errors.AuthorizationError)
