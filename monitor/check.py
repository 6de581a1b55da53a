"""A look at the cluster and the input before any worker runs. Nothing is created or committed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from model.checkpoint import Checkpoint
from model.event_message import BadEvent
from model.events import Event, label
from monitor.config import Settings
from monitor.kafka.clients import admin, consumer, is_embedded
from monitor.kafka.layout import Finding
from monitor.kafka.names import Names
from monitor.kafka.reading import assign_all, latest
from monitor.kafka.rights import NEEDS, Right, Role, rights_of
from monitor.kafka.survey import (
    Topic,
    count_partitions,
    describe_topics,
    explaining_failures,
    is_granted,
    layout_findings,
    may_create,
)
from monitor.mapping import event_reader


@dataclass
class Sample:
    """What the mapping made of the input's latest messages."""

    messages: int = 0
    events: list[tuple[str, Event, bool]] = field(default_factory=list)
    filtered: int = 0
    first_filtered: bytes | None = None
    deletions: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    # For each reason, the first message rejected for it.
    examples: dict[str, tuple[BadEvent, bytes]] = field(default_factory=dict)

    def unknown_activities(self, checkpoint: Checkpoint) -> Counter[str]:
        known = set(checkpoint.activities)
        labels = (label(event, checkpoint.with_lifecycle) for _, event, _ in self.events)
        return Counter(name for name in labels if name not in known)


def check_cluster(settings: Settings) -> list[Finding]:
    """What is amiss. It is fatal only if it would stop a worker."""
    if is_embedded(settings):
        return []
    names = Names.of(settings)
    with explaining_failures(settings), admin(settings) as client:
        topics = describe_topics(client, list(names.topics.values()))
        missing = [name for name, topic in topics.items() if topic.missing]
        findings = [*_refusals(settings, topics), *layout_findings(client, names, topics)]
        if impossible := [name for name in missing if not may_create(client, name)]:
            text = f"Missing, and this user may not create them: {', '.join(impossible)}."
            findings.append(Finding(text, fatal=impossible != [names.models]))
    return findings


def _refusals(settings: Settings, topics: dict[str, Topic]) -> Iterator[Finding]:
    needed: dict[Right, list[Role]] = {}
    # Replaying into the input is not something that a production user should be allowed.
    for role in (role for role in NEEDS if role != "replay"):
        for right in rights_of(role, Names.of(settings)):
            needed.setdefault(right, []).append(role)
    for right, roles in needed.items():
        hidden = right.resource == "topic" and not topics[right.name].allows("Describe")
        if (right.essential or not hidden) and not is_granted(settings, right, topics):
            text = f"Kafka does not grant {right} (for {', '.join(roles)})."
            yield Finding(text, fatal=right.essential and "worker" in roles)


def sample_input(settings: Settings, count: int) -> Sample | None:
    """None if the input topic is not there."""
    topic = Names.of(settings).events
    if not count_partitions(settings, topic):
        return None
    with explaining_failures(settings), consumer(settings) as reader:
        records = latest(reader, reader.end_offsets(assign_all(reader, topic)), count)
    read, sample = event_reader(settings), Sample(messages=len(records))
    for record in records:
        try:
            incoming = read(record.value)
        except BadEvent as error:
            sample.rejected[error.reason] += 1
            sample.examples.setdefault(error.reason, (error, record.value or b""))
            continue
        if incoming is None:
            sample.filtered += 1
            sample.first_filtered = sample.first_filtered or record.value
        elif (event := incoming[1]) is None:
            sample.deletions += 1
        else:
            sample.events.append((incoming[0], event, incoming[2]))
    return sample
