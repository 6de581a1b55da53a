"""Answering accepted events with the current model."""

from bisect import bisect_right
from collections import Counter

import msgspec
import structlog

from model.events import Event, label, to_datetime
from model.prediction import Forecast, Prediction
from model.predictor import Predictor, Request
from monitor.alerts.checks import labels_of
from monitor.alerts.watch import Watch
from monitor.config import Settings
from monitor.engine.case import Case, Origin, Status
from monitor.messages import SCHEMA, Flag, PredictionMessage

log = structlog.get_logger(__name__)

MAX_HISTORY = 100
NOTHING_FOLLOWS: Prediction = {
    "suffix": [],
    "probability": 1.0,
    "alternatives": [],
    "forecast": None,
}


class Question(msgspec.Struct, gc=False):
    """A case as it was just after an event. It may have moved on before it is answered."""

    case: Case
    request: Request
    closed: bool
    event: Event
    flags: list[Flag]
    origin: Origin | None


def ask(case: Case, event: Event, flags: list[Flag], origin: Origin | None) -> Question:
    return Question(case, case.request, case.status is not Status.OPEN, event, flags, origin)


class Answerer:
    def __init__(self, settings: Settings, version: str, predictor: Predictor) -> None:
        self.settings = settings
        self.watch = Watch(settings)
        self.counts: Counter[str] = Counter()
        self.swap(version, predictor)

    def swap(self, version: str, predictor: Predictor) -> None:
        """Serve another model. Each case's encoder state is rebuilt when it is next needed."""
        self.version, self.predictor = version, predictor
        self.watch.prepare(predictor)
        for name in sorted(self.settings.cases.end_activities):
            if not labels_of(name, predictor.checkpoint):
                log.warning("The model does not know an end activity", activity=name)

    def answer(self, questions: list[Question]) -> list[PredictionMessage]:
        predictor, version = self.predictor, self.version
        strategy = self.settings.search.strategy
        with_lifecycle = predictor.checkpoint.with_lifecycle
        predictions = iter(predictor.predict([q.request for q in questions if not q.closed]))
        messages = []
        for question in questions:
            case_id, events, length, _ = question.request
            event, origin = question.event, question.origin
            if not predictor.is_plausible_start(events[0]):
                question.flags.append("partial")
            prediction = NOTHING_FOLLOWS if question.closed else next(predictions)
            if "late" in question.flags and (forecast := prediction["forecast"]):
                self._mend_surprise(forecast, question)
            message: PredictionMessage = {
                "schema": SCHEMA,
                "case_id": case_id,
                "run": question.case.run,
                "position": length,
                "activity": event.activity,
                "timestamp": to_datetime(event.time),
                "model": version,
                "strategy": strategy,
                "suffix": prediction["suffix"],
                "probability": prediction["probability"],
                "alternatives": prediction["alternatives"],
                "forecast": prediction["forecast"],
                "closed": question.closed,
                "flags": question.flags,
                "source": origin.source if origin else None,
            }
            if event.resource is not None:
                message["resource"] = event.resource
            if event.lifecycle is not None:
                message["lifecycle"] = event.lifecycle
                if with_lifecycle:
                    message["label"] = label(event, with_lifecycle)
            if "backfilled" in question.flags:
                _add_history(message, events[:length])
            messages.append(message)
        return messages

    def _mend_surprise(self, forecast: Forecast, question: Question) -> None:
        """A forecast's surprise is that of its prefix's last event, which a late one is not."""
        case_id, events, length, encoding = question.request
        up_to = bisect_right(events, question.event.time, hi=length, key=lambda event: event.time)
        [then] = self.predictor.predict([(case_id, events, up_to, encoding)])
        assert then["forecast"]
        forecast["surprise"] = then["forecast"]["surprise"]


def _add_history(message: PredictionMessage, events: list[Event]) -> None:
    message["history"] = [
        {"activity": e.activity, "lifecycle": e.lifecycle, "timestamp": to_datetime(e.time)}
        for e in events[-MAX_HISTORY:]
    ]
