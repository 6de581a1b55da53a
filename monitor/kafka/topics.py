"""Making sure, at a command's start, that its topics are there and fit, and its rights granted."""

import time

import structlog
from aiokafka.protocol.metadata import MetadataRequest
from kafka import KafkaAdminClient, errors

from model.errors import UserError
from monitor.config import Settings
from monitor.kafka.clients import admin, is_embedded
from monitor.kafka.layout import layout_of
from monitor.kafka.names import Names
from monitor.kafka.probe import ask, find_cluster
from monitor.kafka.rights import Right, Role, rights_of, topics_among
from monitor.kafka.survey import (
    Topic,
    describe_topics,
    explaining_failures,
    is_granted,
    layout_findings,
)

__all__ = ["Names", "prepare", "prepare_topics"]

log = structlog.get_logger(__name__)

WHAT_TO_ASK = "`aston topics` prints what to ask the Kafka team for."
CREATION_SECONDS = 60


def prepare_topics(settings: Settings, role: Role = "worker") -> dict[str, int]:
    """Returns the number of partitions of each topic that the role can see, by name."""
    return prepare(settings, rights_of(role, Names.of(settings)))


def prepare(settings: Settings, rights: list[Right], create: bool = True) -> dict[str, int]:
    """Create the missing topics among these, and raise UserError for all that is amiss."""
    wanted = topics_among(rights)
    if is_embedded(settings):
        # Asking for a topic is what creates it there.
        answer = ask(settings.kafka, settings.kafka.brokers.split(","), MetadataRequest(wanted))
        return {name: len(partitions) for _, name, _, partitions in answer.topics}

    with explaining_failures(settings), admin(settings) as client:
        topics = describe_topics(client, wanted)
        problems = []
        if missing := [name for name, topic in topics.items() if topic.missing]:
            if create:
                problems += _create(client, settings, missing, topics)
            else:
                problems.append(f"These topics do not exist: {', '.join(missing)}.")
        problems += _refusals(settings, rights, topics)
        for finding in layout_findings(client, Names.of(settings), topics):
            if finding.fatal:
                problems.append(finding.text)
            else:
                log.warning(finding.text)
    if problems:
        raise UserError("\n".join([*problems, WHAT_TO_ASK]))
    return {name: topic.partitions for name, topic in topics.items() if topic.partitions}


def _refusals(settings: Settings, rights: list[Right], topics: dict[str, Topic]) -> list[str]:
    refused = [right for right in rights if not is_granted(settings, right, topics)]
    if helpful := [str(right) for right in refused if not right.essential]:
        log.warning("Without these rights some checks and figures are left out", rights=helpful)
    return [f"Kafka does not grant {right}." for right in refused if right.essential]


def _create(
    client: KafkaAdminClient, settings: Settings, missing: list[str], topics: dict[str, Topic]
) -> list[str]:
    """Returns what could not be done, and brings `topics` up to date."""
    names = Names.of(settings)
    aligned = describe_topics(client, [names.events, names.state, names.inbox])
    known = [topic.partitions for topic in aligned.values() if topic.partitions]
    input_partitions = known[0] if known else settings.topics.partitions
    brokers = len(find_cluster(settings.kafka).brokers)
    requests = {}
    for kind, name in names.topics.items():
        if name in missing:
            layout = layout_of(kind, settings, input_partitions, brokers)
            requests[name] = {
                "num_partitions": layout.partitions,
                "replication_factor": layout.replication,
                "configs": layout.configs,
            }

    problems, coming = [], []
    for answer in client.create_topics(requests, raise_errors=False)["topics"]:
        name, error = answer["name"], errors.for_code(answer["error_code"])
        if error is errors.NoError:
            log.info("Created a topic", topic=name, partitions=requests[name]["num_partitions"])
        if error in (errors.NoError, errors.TopicAlreadyExistsError):
            coming.append(name)
        elif issubclass(error, errors.AuthorizationError):
            problems.append(f"The topic {name} does not exist, and this user may not create it.")
        else:
            reason = answer.get("error_message") or error.message
            problems.append(f"The topic {name} could not be created: {reason}")
    topics.update(_when_visible(client, coming))
    return problems


def _when_visible(client: KafkaAdminClient, names: list[str]) -> dict[str, Topic]:
    """The brokers hear of a new topic a moment after the controller has made it."""
    deadline = time.monotonic() + CREATION_SECONDS
    while True:
        topics = describe_topics(client, names)
        if not (late := [name for name, topic in topics.items() if not topic.partitions]):
            return topics
        if time.monotonic() > deadline:
            raise UserError(f"Kafka accepted the topic {late[0]}, but does not show it.")
        time.sleep(0.05)
