"""What each command needs to be allowed. `aston topics` prints this, and each start checks it."""

from dataclasses import dataclass
from typing import Literal

from monitor.kafka.names import Names

Role = Literal["worker", "trainer", "dashboard", "backfill", "tail", "check", "reset", "replay"]
Resource = Literal["topic", "group", "transactional-id"]

OUTPUTS = ("predictions", "rejected", "cases", "alerts")
PRIVATE = ("inbox", "state")

# For each role, the operations on topics, groups and transactions, named by their fields in Names.
# Read and Write each imply Describe.
NEEDS: dict[Role, dict[str, tuple[str, ...]]] = {
    "worker": {
        "Read": ("events", *PRIVATE, "worker_group"),
        "Write": (*OUTPUTS, *PRIVATE, "open_cases", "transaction_prefix"),
        "DescribeConfigs": ("events", *OUTPUTS, *PRIVATE, "open_cases"),
    },
    "trainer": {
        "Read": ("events", "predictions", "cases", "state", "models"),
        "Write": ("models",),
    },
    "dashboard": {"Read": (*OUTPUTS, "models", "state"), "Describe": ("events", "worker_group")},
    "backfill": {"Write": ("inbox",), "Describe": ("events",)},
    "tail": {"Read": ("predictions", "alerts", "rejected")},
    "check": {"Read": ("events",)},
    "reset": {
        "Read": ("events", "state", "open_cases", "worker_group"),
        "Write": ("state", "open_cases", "alerts", "transaction_prefix"),
        "Describe": (*OUTPUTS, "inbox"),
    },
    "replay": {"Write": ("events",)},
}


@dataclass(frozen=True, order=True)
class Right:
    resource: Resource
    name: str
    operation: str

    def __str__(self) -> str:
        if self.resource == "transactional-id":
            return f"{self.operation} on the transactional ids that begin with {self.name}"
        return f"{self.operation} on the {self.resource} {self.name}"

    @property
    def essential(self) -> bool:
        """A service runs without the others, but cannot see its lag or check a topic's settings."""
        return self.operation in ("Read", "Write")


def rights_of(role: Role, names: Names) -> list[Right]:
    return [
        Right(_resource(kind), name, operation)
        for operation, kinds in NEEDS[role].items()
        for kind in kinds
        if (name := getattr(names, kind))
    ]


def topics_among(rights: list[Right]) -> list[str]:
    return list(dict.fromkeys(right.name for right in rights if right.resource == "topic"))


def _resource(kind: str) -> Resource:
    if kind == "transaction_prefix":
        return "transactional-id"
    return "group" if kind == "worker_group" else "topic"
