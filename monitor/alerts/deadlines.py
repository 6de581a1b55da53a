"""When a case is due, and the risk that it will be late."""

import structlog

from model.event_message import BadEvent, as_name, parse_time
from model.events import SECOND, Event, is_named, latest_attribute
from model.predictor import Predictor, Request
from monitor.config import Settings
from monitor.config.alerts import DeadlineRule
from monitor.mapping import from_epoch

log = structlog.get_logger(__name__)


class Deadline:
    def __init__(self, rule: DeadlineRule, settings: Settings) -> None:
        self.rule = rule
        self._limits = {value.casefold(): limit for value, limit in rule.limits.items()}
        self._zone = settings.events.timezone
        self._time_unit = settings.mapping.time_unit
        self._complained = False

    def due(self, events: list[Event]) -> int | None:
        """The due date in the attribute, else the limit for the case's kind, else `within`."""
        rule = self.rule
        if rule.due and (stated := self._stated(events, rule.due)) is not None:
            return stated
        allowed = rule.within
        if rule.by and (kind := as_name(latest_attribute(events, rule.by))):
            allowed = self._limits.get(kind.strip().casefold(), allowed)
        return None if allowed is None else events[0].time + round(allowed * SECOND)

    def _stated(self, events: list[Event], attribute: str) -> int | None:
        value = latest_attribute(events, attribute)
        if value is None or value == "":
            return None
        try:
            text = str(from_epoch(value, self._time_unit) if self._time_unit else value)
            whole_day = len(text) == len("2024-03-04") and "-" in text
            return parse_time(f"{text}T23:59:59" if whole_day else text, self._zone)
        except BadEvent as error:
            if not self._complained:
                log.warning("A due date is unreadable", rule=self.rule.name, detail=error.detail)
                self._complained = True
            return None


def milestone_time(predictor: Predictor, events: list[Event]) -> int | None:
    """When the case reached the model's milestone. If it has one, deadlines refer to that."""
    if milestone := predictor.checkpoint.recipe.features.milestone:
        return next((event.time for event in events if is_named(event, (milestone,))), None)
    return None


def risk_of_missing(due: int, predictor: Predictor, request: Request, now: int) -> float:
    _, events, length, _ = request
    if (reached := milestone_time(predictor, events[:length])) is not None:
        return float(reached > due)
    last = events[length - 1].time
    if max(now, last) >= due:
        return 1.0
    return predictor.chance_of_lasting(request, max(now - last, 0) / SECOND, (due - last) / SECOND)
