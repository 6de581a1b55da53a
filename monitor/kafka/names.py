"""What the topics, groups and transactions are called."""

from dataclasses import dataclass
from typing import Self

from model.errors import UserError
from monitor.config import Settings

TOPICS = ("events", "predictions", "rejected", "cases", "alerts", "models", "inbox", "state")


@dataclass(frozen=True)
class Names:
    events: str
    predictions: str
    rejected: str
    cases: str
    alerts: str
    models: str
    inbox: str
    state: str
    open_cases: str | None
    worker_group: str
    transaction_prefix: str

    @classmethod
    def of(cls, settings: Settings) -> Self:
        chosen, prefix = settings.topics, settings.kafka.namespace
        worker_group = chosen.worker_group or f"{prefix}.worker"
        return cls(
            **{kind: getattr(chosen, kind) or f"{prefix}.{kind}" for kind in TOPICS},
            open_cases=chosen.open_cases,
            worker_group=worker_group,
            transaction_prefix=chosen.transaction_prefix or f"{worker_group}-",
        )

    def __post_init__(self) -> None:
        kinds: dict[str, str] = {}
        for kind, name in self.topics.items():
            if (other := kinds.setdefault(name, kind)) != kind:
                raise UserError(f"topics.{other} and topics.{kind} are both {name}: change one.")

    @property
    def topics(self) -> dict[str, str]:
        """The name of each topic in use, by its kind: {"events": "aston.events", ...}."""
        return {kind: name for kind in (*TOPICS, "open_cases") if (name := getattr(self, kind))}

    def transactional_id(self, partition: int) -> str:
        return f"{self.transaction_prefix}{partition}"
