"""All that the dashboard knows. It is handed records, and is touched only by the event loop."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
import structlog

from model.events import SECOND, clamped_datetime
from monitor.alerts.watch import Change, alert_message
from monitor.config import Settings
from monitor.dashboard.alerts import Alert
from monitor.dashboard.case import Key, checked_time, decode_prediction
from monitor.dashboard.health import Health
from monitor.dashboard.register import Register
from monitor.dashboard.stream import Ring
from monitor.engine.case import Case as StoredCase
from monitor.messages import AlertMessage, CaseAssembler, RejectedMessage, encode
from monitor.model_reports import AccuracyReport, DecisionReport, DriftReport

log = structlog.get_logger(__name__)

OUTPUTS = ("predictions", "cases", "alerts", "rejected", "models")
REPORTS = {"accuracy": AccuracyReport, "drift": DriftReport, "decision": DecisionReport}

_decode_alert = msgspec.json.Decoder(AlertMessage).decode
_decode_rejection = msgspec.json.Decoder(RejectedMessage).decode


class Record(NamedTuple):
    topic: str  # one of OUTPUTS
    value: bytes
    time: float  # when it was published


@dataclass
class Link:
    """How the reading of Kafka stands."""

    progress: float = 0  # of loading
    problem: str | None = None
    behind: int = 0  # offsets that we have yet to read
    worker_lag: int | None = None
    workers_stalled: bool = False
    # For each partition, microseconds from the wall clock to the time of a log being replayed.
    shifts: dict[int, int] = field(default_factory=dict)


class Board:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.ring = Ring()
        self.link = Link()
        self.health = Health()
        self.register = Register(settings.dashboard, loading=True)
        self.model: str | None = None
        self._revision = 0
        self._assembler = CaseAssembler()
        self._takers: dict[str, Callable[[Record], None]] = {
            "predictions": self._take_prediction,
            "cases": self._take_case,
            "alerts": self._take_alert,
            "rejected": self._take_rejection,
            "models": self._take_report,
        }

    @property
    def revision(self) -> str:
        """Changes whenever anything does."""
        return f"{self.ring.instance}-{self._revision}"

    @property
    def now(self) -> int:
        """The process's own time: the wall clock, or that of the log being replayed."""
        return round(time.time() * SECOND) + max(self.link.shifts.values(), default=0)

    def status(self) -> dict[str, Any]:
        link, register = self.link, self.register
        return {
            "revision": self.revision,
            "state": "offline" if link.problem else "loading" if register.loading else "live",
            "loaded": not register.loading,
            "problem": link.problem,
            "progress": round(link.progress, 3),
            "now": clamped_datetime(self.now),
            "replaying": max(link.shifts.values(), default=0) != 0,
            "open": len(register.open),
            "alerting": register.flow.alerting.total(),
            "finished": len(register.finished),
            "dropped": register.dropped,
            "behind": link.behind,
            "worker_lag": link.worker_lag,
            "workers_stalled": link.workers_stalled,
            "model": self.model,
            "milestone": self.settings.features.milestone,
        }

    def take(self, record: Record) -> None:
        self._revision += 1
        try:
            self._takers[record.topic](record)
        except ValueError as error:
            if not self.health.unreadable[record.topic]:
                log.warning("Passing over unreadable messages", topic=record.topic, why=str(error))
            self.health.unreadable[record.topic] += 1

    def take_stored(self, case: StoredCase) -> None:
        self._revision += 1
        raised = (
            Change(rule, alarm, "", {})
            for rule, alarm in (case.alarms or {}).items()
            if alarm.raised
        )
        messages = (alert_message(case.case_id, case.run, change, 0) for change in raised)
        alerts = [Alert(each["id"], each["rule"], each["kind"]) for each in messages]
        self.register.add_open((case.case_id, case.run), case.events, alerts)

    def go_live(self) -> Iterator[None]:
        """Ends the loading, in as many small steps as there are cases."""
        yield from map(self.register.count, self.register)
        self.register.loading = False
        self.note({"progress": 1})
        self.ring.skip()

    def note(self, changes: dict[str, Any]) -> None:
        """Take news of the link."""
        if any(getattr(self.link, name) != value for name, value in changes.items()):
            self._revision += 1
            vars(self.link).update(changes)
        if (lag := changes.get("worker_lag")) is not None:
            self.health.lags.set(time.time(), lag)

    def start_afresh(self) -> None:
        self._revision += 1
        self.register = Register(self.settings.dashboard, loading=False)
        self.health.forget_rejections()
        self.ring.skip()

    def _take_prediction(self, record: Record) -> None:
        message = decode_prediction(record.value)
        key = message["case_id"], message["run"]
        before = self._outcome(key)
        if self.register.add_prediction(message, record.value):
            self.model = message["model"]
            self.health.predictions.add(record.time)
            if not self.register.loading:
                self.ring.publish("prediction", message["case_id"], record.value)
            self._announce(key, before)

    def _take_case(self, record: Record) -> None:
        if finished := self._assembler.add(record.value):
            key = finished.case_id, finished.run
            before = self._outcome(key)
            self.register.add_finished(finished)
            self._announce(key, before)

    def _take_alert(self, record: Record) -> None:
        message = _decode_alert(record.value)
        checked_time(message["timestamp"])
        if self.register.add_alert(message) and not self.register.loading:
            self.ring.publish("alert", message["case_id"], record.value)

    def _take_rejection(self, record: Record) -> None:
        self.health.add_rejection(_decode_rejection(record.value), record.time)

    def _take_report(self, record: Record) -> None:
        fields = msgspec.json.decode(record.value, type=dict[str, Any])
        if shape := REPORTS.get(str(fields.get("type"))):
            self.health.add_report(msgspec.convert(fields, shape))

    def _outcome(self, key: Key) -> str | None:
        case = self.register.find(key)
        return case.outcome if case else None

    def _announce(self, key: Key, before: str | None) -> None:
        outcome = self._outcome(key)
        if outcome not in (before, None) and not self.register.loading:
            news = {"case_id": key[0], "run": key[1], "outcome": outcome}
            self.ring.publish("case", key[0], encode(news))
