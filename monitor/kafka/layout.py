"""How the topics should be set up, and what is wrong with those that are set up otherwise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from monitor.config import Settings
from monitor.kafka.names import Names
from monitor.kafka.rights import PRIVATE

COMPACTED = ("state", "open_cases")
# Kafka compacts and deletes only closed segments, and by default closes them at 1 GiB.
SEGMENT_BYTES = 64 * 1024 * 1024
# No message of ours is larger. Kafka's own default is a little above.
MESSAGE_BYTES = 1_000_000


@dataclass(frozen=True)
class Layout:
    partitions: int
    replication: int
    configs: dict[str, str]


@dataclass(frozen=True)
class Finding:
    text: str
    fatal: bool = True


def layout_of(kind: str, settings: Settings, input_partitions: int, brokers: int) -> Layout:
    replication = settings.topics.replication or min(3, brokers)
    configs = {"cleanup.policy": "compact" if kind in COMPACTED else "delete"}
    if kind == "cases":
        # The trainer's window is kept only here, and a slow process takes months to fill it.
        configs |= {"retention.ms": "-1", "retention.bytes": str(4 * SEGMENT_BYTES)}
    if kind in (*COMPACTED, "cases"):
        configs["segment.bytes"] = str(SEGMENT_BYTES)
    if replication >= 3:
        configs["min.insync.replicas"] = "2"
    aligned = kind == "events" or kind in PRIVATE
    return Layout(input_partitions if aligned else settings.topics.partitions, replication, configs)


def partition_findings(names: Names, partitions: Mapping[str, int]) -> Iterator[Finding]:
    wanted = partitions.get(names.events)
    for topic in (names.inbox, names.state):
        if wanted and (found := partitions.get(topic, wanted)) != wanted:
            remedy = "raised to" if found < wanted else "deleted and created again with"
            yield Finding(
                f"The topic {topic} has {found} partitions, and the input {names.events} has "
                f"{wanted}. They must match, because a case is kept in the partition that its "
                f"events arrive in. Have {topic} {remedy} {wanted}. If workers have run before, "
                "their cases are then in the wrong partitions: run `aston reset` and backfill."
            )


def config_findings(kind: str, topic: str, configs: Mapping[str, str]) -> Iterator[Finding]:
    policy = configs.get("cleanup.policy", "")
    limits = [
        f"{key}={value}"
        for key in ("retention.ms", "retention.bytes")
        if "delete" in policy and (value := configs.get(key, "-1")) != "-1"
    ]
    if kind in COMPACTED and limits:
        yield Finding(
            f"The topic {topic} can expire (cleanup.policy={policy}, {', '.join(limits)}), "
            "so open cases would be lost. Have cleanup.policy=compact set on it."
        )
    elif kind in COMPACTED and policy == "delete":
        text = f"The topic {topic} will grow without end. Have cleanup.policy=compact set on it."
        yield Finding(text, fatal=False)
    elif kind in ("inbox", "rejected") and "compact" in policy:
        yield Finding(
            f"The topic {topic} is compacted, so messages would be lost or refused. "
            "Have cleanup.policy=delete set on it."
        )
    elif kind in ("events", "cases", "alerts") and "compact" in policy:
        text = f"The topic {topic} is compacted: a reader that falls behind will miss messages."
        yield Finding(text, fatal=False)
    size = int(configs.get("max.message.bytes", MESSAGE_BYTES))
    if kind != "events" and size < MESSAGE_BYTES:
        yield Finding(
            f"The topic {topic} takes at most {size} bytes at once, so a very large event could "
            f"stop its partition. Have max.message.bytes raised to {MESSAGE_BYTES} or more.",
            fatal=False,
        )
