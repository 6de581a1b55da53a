"""What the demo trains on, what it replays, and with which settings."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from itertools import accumulate
from pathlib import Path
from statistics import quantiles
from typing import Any

from model.errors import UserError
from model.evaluation.splits import as_of
from model.events import SECOND, Trace
from model.settings import FeatureSettings, TrainingSettings
from monitor.config import Settings
from monitor.config.alerts import AlertSettings
from monitor.config.dashboard import DashboardSettings
from monitor.config.kafka import KafkaSettings
from monitor.config.trainer import ModelSettings, TrainerSettings
from monitor.config.worker import WorkerSettings
from monitor.demo.loans import simulate

HISTORY, BEFORE_CHANGE, AFTER_CHANGE, AFTERWARDS = 1000, 250, 900, 4000  # cases
LOAN_RULES = [
    {
        "name": "Late",
        "kind": "deadline",
        "by": "priority",
        "limits": {"express": "3d", "standard": "6d"},
    },
    {"name": "Likely decline", "kind": "chance", "activity": "Decline", "threshold": 0.55},
    {"name": "Unusual step", "kind": "surprise"},
]
CHANGE = (
    "The process changes: new customers verify their identity and sign online, "
    "and small loans need no offer."
)
LOAN_STEPS, LOG_STEPS = 250, 600
REPLAYED_SHARE = 0.3
ONCE_EVENTS = 6000
# The user's sections that say how to read and predict a log. The rest would lead out of the demo.
SHARED_SECTIONS = (
    *("events", "cases", "search", "forecast", "alerts", "features", "network", "training"),
)


@dataclass(frozen=True)
class Scenario:
    title: str
    history: list[Trace]
    live: list[Trace]
    sections: dict[str, Any]
    change: int | None = None  # the time at which the process changes
    told: int | None = None  # the time by which the change and the recovery have been shown

    @property
    def zone(self) -> tzinfo:
        return self.sections["events"].timezone if "events" in self.sections else UTC

    def settings(self, broker: str, folder: Path, port: int) -> Settings:
        """Constructed, not loaded, so that neither config.toml nor the environment has a say."""
        return Settings.model_construct(
            kafka=KafkaSettings(brokers=broker),
            models=ModelSettings(store=str(folder / "models")),
            worker=WorkerSettings(model_poll=0.25),
            trainer=TrainerSettings(rolling_cases=60, report_every=1),
            dashboard=DashboardSettings(port=port),
            **self.sections,
        )


def loan_office(once: bool) -> Scenario:
    change, told = HISTORY + BEFORE_CHANGE, HISTORY + BEFORE_CHANGE + AFTER_CHANGE
    traces = simulate(told + (1 if once else AFTERWARDS), change_at=change)
    today, last_day = traces[HISTORY].events[0].time, traces[-1].events[0].time
    return Scenario(
        "a simulated loan office",
        history=[as_of(trace, today) for trace in traces[:HISTORY]],
        live=[as_of(trace, last_day) for trace in traces[HISTORY:]],
        sections={
            "features": FeatureSettings(categorical=("priority",), numeric=("amount",)),
            "training": TrainingSettings(steps=LOAN_STEPS),
            "alerts": AlertSettings.model_validate({"rules": LOAN_RULES}),
        },
        change=traces[change].events[0].time,
        told=traces[told].events[0].time,
    )


def users_log(name: str, traces: list[Trace], settings: Settings, once: bool) -> Scenario:
    """Train on the cases that began first, and replay the rest."""
    if len(traces) < 2:
        raise UserError(f"The demo needs cases to train on and others to replay. {name} has one.")
    ordered = sorted(traces, key=lambda trace: trace.events[0].time)
    cut = len(ordered) - max(round(REPLAYED_SHARE * len(ordered)), 1)
    history, live = ordered[:cut], ordered[cut:]
    if once:
        sizes = accumulate(len(trace.events) for trace in live)
        live = live[: max(sum(size <= ONCE_EVENTS for size in sizes), 1)]
    sections = {section: getattr(settings, section) for section in SHARED_SECTIONS}
    if not (settings.training.steps or settings.training.epochs):
        sections["training"] = settings.training.model_copy(update={"steps": LOG_STEPS})
    if not settings.alerts.rules:
        sections["alerts"] = _slow_case_rule(history)
    return Scenario(name, history, live, sections)


def _slow_case_rule(history: list[Trace]) -> AlertSettings:
    seconds = [(t.events[-1].time - t.events[0].time) / SECOND for t in history if t.finished]
    if len(set(seconds)) < 2:
        return AlertSettings()
    within = quantiles(seconds, n=10, method="inclusive")[-1]
    rule = {"name": "Among the slowest tenth", "kind": "deadline", "within": within}
    return AlertSettings.model_validate({"rules": [rule]})
