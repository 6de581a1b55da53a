"""What each kind of rule measures on a case."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from model.checkpoint import Checkpoint
from model.events import SECOND, Event, clamped_datetime
from model.prediction import Forecast
from model.predictor import Predictor, Request
from monitor.alerts.deadlines import Deadline, milestone_time, risk_of_missing
from monitor.config import Settings
from monitor.config.alerts import ChanceRule, DeadlineRule, Rule, SilenceRule, SurpriseRule

# An alert is cleared only well below where it is raised, so that it does not flap.
CALM_SHARE = 0.5
ORDINARY_EVENTS_TO_CLEAR = 3
# Between a case's last event and its deadline, the timer looks this often.
LOOKS = 50


class Situation(msgspec.Struct):
    """An open case at some moment."""

    predictor: Predictor
    request: Request
    now: int
    forecast: Forecast | None = None  # None on the timer, when no event has arrived
    arrived: Event | None = None  # None for history, which cannot surprise

    @property
    def events(self) -> list[Event]:
        return self.request[1][: self.request[2]]


class Reading(msgspec.Struct):
    holds: bool  # the rule's condition
    calm: bool  # far enough from it to clear
    summary: str  # a format string over the evidence
    evidence: dict[str, Any]
    wake: int | None = None  # when time alone may next change this
    patience: int = 0  # events after the last that held, before a calm reading clears


Check = Callable[[Situation], Reading | None]


def check_of(rule: Rule, settings: Settings) -> Check:
    match rule:
        case DeadlineRule():
            return partial(_deadline, Deadline(rule, settings))
        case ChanceRule():
            return partial(_chance, rule)
        case SurpriseRule():
            return partial(_surprise, rule)
        case SilenceRule():
            return partial(_silence, rule)


def labels_of(activity: str, checkpoint: Checkpoint) -> list[str]:
    with_lifecycle = checkpoint.with_lifecycle
    return [name for name in checkpoint.activities if _matches(name, activity, with_lifecycle)]


def _matches(label: str, activity: str, with_lifecycle: bool) -> bool:
    """Whether a model's label is this activity, in any phase of its lifecycle."""
    return label == activity or (with_lifecycle and label.rpartition("+")[0] == activity)


def _deadline(deadline: Deadline, case: Situation) -> Reading:
    events, threshold = case.events, deadline.rule.threshold
    if (due := deadline.due(events)) is None:
        return Reading(False, True, "The case has no deadline.", {})
    risk = risk_of_missing(due, case.predictor, case.request, case.now)
    evidence = {
        "risk": round(risk, 4),
        "threshold": threshold,
        "deadline": clamped_datetime(due),
        "overdue": risk == 1 and case.now >= due,
    }
    summary = "{risk:.0%} likely to miss the deadline of {deadline:%Y-%m-%d %H:%M} UTC."
    if evidence["overdue"]:
        summary = "Past the deadline of {deadline:%Y-%m-%d %H:%M} UTC."
    reading = Reading(risk >= threshold, risk < threshold * CALM_SHARE, summary, evidence)
    # While nothing happens the risk only grows.
    if not reading.holds and milestone_time(case.predictor, events) is None:
        reading.wake = min(due, case.now + max((due - events[-1].time) // LOOKS, SECOND))
    return reading


def _chance(rule: ChanceRule, case: Situation) -> Reading | None:
    if case.forecast is None:
        return None
    with_lifecycle = case.predictor.checkpoint.with_lifecycle
    chances = case.forecast["chances"].items()
    chance = max(
        (share for name, share in chances if _matches(name, rule.activity, with_lifecycle)),
        default=0.0,
    )
    return Reading(
        chance >= rule.threshold,
        chance < rule.threshold * CALM_SHARE,
        "{activity} is {chance:.0%} likely to come.",
        {"activity": rule.activity, "chance": chance, "threshold": rule.threshold},
    )


def _surprise(rule: SurpriseRule, case: Situation) -> Reading | None:
    if case.forecast is None or case.arrived is None:
        return None
    surprise = case.forecast["surprise"]
    holds = surprise["probability"] < rule.threshold
    return Reading(
        holds,
        not holds,
        "{activity} had a probability of {probability:.2%}.",
        {"activity": case.arrived.activity, **surprise, "threshold": rule.threshold},
        patience=ORDINARY_EVENTS_TO_CLEAR,
    )


def _silence(rule: SilenceRule, case: Situation) -> Reading:
    last = case.events[-1].time
    limit = last + round(rule.after * SECOND)
    holds = case.now >= limit
    return Reading(
        holds,
        not holds,
        "The last event was at {since:%Y-%m-%d %H:%M} UTC.",
        {
            "since": clamped_datetime(last),
            "silent_seconds": max(case.now - last, 0) / SECOND,
            "after_seconds": rule.after,
        },
        wake=None if holds else limit,
    )
