"""What each command needs to be allowed. `aston topics` prints this, and each start checks it."""

from dataclasses import dataclass
from typing import Literal

from monitor.kafka.names import Names

Role = Literal["worker", "trainer", "dashboard", "replay", "backfill", "tail", "check", "reset"]

OUTPUTS = ("predictions", "rejected", "cases", "alerts", "open_cases")
PRIVATE = ("inbox", "state")

# For each role, the operations on topics and groups, named by their fields in Names.
# Read and Write each imply Describe.
NEEDS: dict[Role, dict[str, tuple[str, ...]]] = {
    "worker": {
        "Read": ("events", *PRIVATE, "worker_group"),
        "Write": (*OUTPUTS, *PRIVATE, "transaction_prefix"),
        "DescribeConfigs": ("state", "open_cases"),
    },
    "trainer": {
        "Read": ("events", "predictions", "cases", "state", "models", "trainer_group"),
        "Write": ("models",),
    },
    "dashboard": {"Read": ("predictions", "rejected", "cases", "alerts", "models")},
    "replay": {"Write": ("events",)},
    "backfill": {"Describe": ("events", "state"), "Write": ("inbox",)},
    "tail": {"Read": ("predictions",)},
    "check": {"Read": ("events",)},
    "reset": {
        "Read": ("events", *PRIVATE, "open_cases", "worker_group"),
        "Write": ("state", "open_cases", "transaction_prefix"),
    },
}


@dataclass(frozen=True, order=True)
class Right:
    resource: Literal["topic", "group", "transactional-id"]
    name: str
    operation: str

    def __str__(self) -> str:
        prefixed = "s that begin with" if self.resource == "transactional-id" else ""
        return f"{self.operation} on the {self.resource.replace('-', ' ')}{prefixed} {self.name}"


def rights_of(role: Role, names: Names) -> list[Right]:
    return [
        Right(_resource(kind), name, operation)
        for operation, kinds in NEEDS[role].items()
        for kind in kinds
        if (name := getattr(names, kind))
    ]


def _resource(kind: str) -> Literal["topic", "group", "transactional-id"]:
    if kind == "transaction_prefix":
        return "transactional-id"
    return "group" if kind.endswith("_group") else "topic"
