"""Raising and clearing alerts, once each."""

import hashlib
from typing import Any

import msgspec
import structlog

from model.errors import UserError
from model.events import clamped_datetime
from model.predictor import Predictor
from monitor.alerts.checks import Situation, check_of, labels_of
from monitor.config import Settings
from monitor.config.alerts import ChanceRule
from monitor.messages import SCHEMA, AlertMessage, RuleKind, encode

log = structlog.get_logger(__name__)


class Alarm(msgspec.Struct, array_like=True, gc=False):
    """What one rule has said about one case."""

    kind: RuleKind
    episode: int = 0  # how often it was raised
    raised: bool = False
    position: int = 0  # the last at which its condition held


class Change(msgspec.Struct):
    rule: str
    alarm: Alarm
    summary: str
    evidence: dict[str, Any]


class Review(msgspec.Struct):
    alarms: dict[str, Alarm]
    changes: list[Change]
    wake: int | None = None


class Watch:
    def __init__(self, settings: Settings) -> None:
        self.rules = settings.alerts.rules
        self.timed = any(rule.kind in ("deadline", "silence") for rule in self.rules)
        self._checks = {rule.name: (rule.kind, check_of(rule, settings)) for rule in self.rules}
        for rule in self.rules:
            if rule.kind in ("chance", "surprise") and not settings.forecast.samples:
                raise UserError(
                    f"The alert rule {rule.name!r} needs the forecast, and forecast.samples is 0."
                )

    def prepare(self, predictor: Predictor) -> None:
        """Have a new model give the chances that the rules need. Report those that it cannot."""
        needed = []
        for rule in self.rules:
            if isinstance(rule, ChanceRule):
                needed += (labels := labels_of(rule.activity, predictor.checkpoint))
                if not labels:
                    log.warning(
                        "An alert rule names an activity that the model does not know",
                        rule=rule.name,
                        activity=rule.activity,
                        known=predictor.checkpoint.activities[:50],
                    )
        predictor.watch(needed)

    def review(self, alarms: dict[str, Alarm], case: Situation) -> Review:
        """What the rules now say of an open case. `alarms` is left as it is."""
        gone = [name for name in alarms if name not in self._checks]
        review = clear(alarms, gone, "The rule was removed.")
        position = case.request[2]
        for name, (kind, check) in self._checks.items():
            if (reading := check(case)) is None:
                continue
            old = new = alarms.get(name) or Alarm(kind)
            if reading.holds and (reading.patience or not old.raised):
                new = Alarm(kind, old.episode + (not old.raised), True, position)
            elif reading.calm and old.raised and position >= old.position + reading.patience:
                new = Alarm(kind, old.episode, False, old.position)
            if new is not old:
                review.alarms[name] = new
            if new.raised != old.raised:
                summary = reading.summary.format_map(reading.evidence)
                evidence = {**reading.evidence, "position": position}
                review.changes.append(Change(name, new, summary, evidence))
            if reading.wake is not None and not new.raised:
                review.wake = min(reading.wake, review.wake or reading.wake)
        return review


def clear(alarms: dict[str, Alarm], names: list[str], why: str) -> Review:
    review = Review(dict(alarms), [])
    for name in names:
        if alarms[name].raised:
            review.alarms[name] = alarm = msgspec.structs.replace(alarms[name], raised=False)
            review.changes.append(Change(name, alarm, why, {"reason": why}))
    return review


def alert_message(case_id: str, run: str | None, change: Change, now: int) -> AlertMessage:
    identity = encode([case_id, run, change.rule, change.alarm.episode])
    return {
        "schema": SCHEMA,
        "id": hashlib.sha256(identity).hexdigest()[:24],
        "case_id": case_id,
        "run": run,
        "rule": change.rule,
        "kind": change.alarm.kind,
        "state": "raised" if change.alarm.raised else "cleared",
        "timestamp": clamped_datetime(now),
        "summary": change.summary,
        "evidence": change.evidence,
    }
