"""Making sure, at a command's start, that its topics are there and fit."""

from monitor.config import Settings
from monitor.kafka.clients import admin, is_embedded
from monitor.kafka.names import Names
from monitor.kafka.probe import ask, find_cluster
from monitor.kafka.rights import Role, rights_of

__all__ = ["Names", "prepare_topics"]


def prepare_topics(settings: Settings, role: Role = "worker") -> dict[str, int]:
    """Returns the number of partitions of each topic that the role uses, by name."""
    from aiokafka.protocol.metadata import MetadataRequest

    names = Names.of(settings)
    wanted = sorted({right.name for right in rights_of(role, names) if right.resource == "topic"})
    if is_embedded(settings):
        answer = ask(settings.kafka, settings.kafka.brokers.split(","), MetadataRequest(wanted))
        return {topic[1]: len(topic[3]) for topic in answer.topics}
    with admin(settings) as client:
        found = {t["name"]: len(t["partitions"]) for t in client.describe_topics(wanted)}
        count = found.get(names.events) or settings.topics.partitions
        new = {
            name: {
                "num_partitions": count,
                "replication_factor": min(3, len(find_cluster(settings.kafka).brokers)),
                "configs": {"cleanup.policy": "compact"}
                if name in (names.state, names.open_cases)
                else {},
            }
            for name in wanted
            if not found[name]
        }
        if new:
            client.create_topics(new, raise_errors=False, wait_for_metadata=True)
        return {name: found[name] or count for name in wanted}
