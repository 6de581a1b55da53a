"""An open case as one flat row, with absolute times."""

from datetime import datetime
from typing import Any

from model.events import SECOND, clamped_datetime, latest_attribute, to_datetime
from monitor.alerts.deadlines import Deadline, risk_of_missing
from monitor.config.alerts import DeadlineRule
from monitor.engine.answers import Answerer
from monitor.engine.case import Case
from monitor.messages import SCHEMA, OpenCaseRow, PredictionMessage

MAX_PATH_STEPS = 50


class RowWriter:
    def __init__(self, answerer: Answerer) -> None:
        settings = answerer.settings
        self._answerer = answerer
        self._attributes = settings.cases.row_attributes
        self._deadlines = [
            Deadline(rule, settings)
            for rule in settings.alerts.rules
            if isinstance(rule, DeadlineRule)
        ]

    @property
    def columns(self) -> list[str]:
        return [*OpenCaseRow.__annotations__, *(f"attribute_{name}" for name in self._attributes)]

    def row(
        self, case: Case, prediction: PredictionMessage, now: int, elapsed: float = 0
    ) -> dict[str, Any]:
        """From the case's latest prediction. The finish allows for `elapsed` seconds of silence."""
        events, forecast = case.events, prediction["forecast"]
        path = forecast["path"] if forecast else prediction["suffix"]
        if len(path) > MAX_PATH_STEPS:
            path = [*path[:MAX_PATH_STEPS], "…"]
        next_activity, next_probability = _next_step(prediction)
        deadline, risk = self._riskiest_deadline(case, now)
        remaining = self._answerer.predictor.remaining_after(case.request, elapsed)
        earliest, expected, latest = (
            clamped_datetime(events[-1].time + round(seconds * SECOND))
            for seconds in (remaining["p10"], remaining["p50"], remaining["p90"])
        )
        row: OpenCaseRow = {
            "schema": SCHEMA,
            "case_id": case.case_id,
            "run": case.run,
            "position": len(events),
            "started_at": to_datetime(events[0].time),
            "last_activity": events[-1].activity,
            "last_event_at": to_datetime(events[-1].time),
            "next_activity": next_activity,
            "next_probability": next_probability,
            "expected_path": " > ".join(path),
            "earliest_finish": earliest,
            "expected_finish": expected,
            "latest_finish": latest,
            "deadline": deadline,
            "deadline_risk": risk,
            "alerts": ", ".join(name for name, a in (case.alarms or {}).items() if a.raised),
            "partial": "partial" in prediction["flags"],
            "model": prediction["model"],
        }
        chosen = {f"attribute_{name}": latest_attribute(events, name) for name in self._attributes}
        return {**row, **chosen}

    def _riskiest_deadline(self, case: Case, now: int) -> tuple[datetime | None, float | None]:
        risks = [
            (risk_of_missing(due, self._answerer.predictor, case.request, now), due)
            for deadline in self._deadlines
            if (due := deadline.due(case.events)) is not None
        ]
        if not risks:
            return None, None
        risk, due = max(risks, key=lambda pair: pair[0])
        return clamped_datetime(due), round(risk, 4)


def _next_step(prediction: PredictionMessage) -> tuple[str | None, float | None]:
    """The likeliest next activity, or None where ending is likelier than any."""
    forecast = prediction["forecast"]
    if forecast is None:
        return next(iter(prediction["suffix"]), None), None
    options: list[tuple[str | None, float]] = [*forecast["next"].items(), (None, forecast["ends"])]
    return max(options, key=lambda option: option[1])
