"""What the demo has to show, gathered from the topics as any consumer would."""

from collections import deque
from dataclasses import dataclass, field

import msgspec

from monitor.messages import AlertMessage, PredictionMessage, RejectedMessage
from monitor.model_reports import AccuracyReport, DecisionReport, DriftReport, ModelReport

RECENT = 200


@dataclass
class Status:
    stage: str = "Starting"
    dashboard: str | None = None
    sent: int = 0
    answered: set[tuple[int, int]] = field(default_factory=set)  # by partition and offset
    repeated: int = 0
    rejection: str | None = None
    alerts: int = 0
    serving: str | None = None
    predictions: deque[bytes] = field(default_factory=lambda: deque(maxlen=RECENT))
    accuracy: dict[str, AccuracyReport] = field(default_factory=dict)
    # The similarity of whichever version was serving, report by report.
    curve: deque[float] = field(default_factory=lambda: deque(maxlen=RECENT))
    news: list[str] = field(default_factory=list)

    @property
    def waiting(self) -> int:
        return self.sent - len(self.answered)

    def latest(self, count: int) -> list[PredictionMessage]:
        """The newest predictions of cases that go on."""
        messages = map(_decode_prediction, list(self.predictions)[-4 * count :])
        return [message for message in messages if not message["closed"]][-count:]

    def take_prediction(self, value: bytes) -> None:
        message = _decode_prediction(value)
        if source := message["source"]:
            self.repeated += (place := (source["partition"], source["offset"])) in self.answered
            self.answered.add(place)
        self.serving = message["model"]
        self.predictions.append(value)

    def take_alert(self, value: bytes) -> None:
        self.alerts += msgspec.json.decode(value, type=AlertMessage)["state"] == "raised"

    def take_rejection(self, value: bytes) -> None:
        self.rejection = msgspec.json.decode(value, type=RejectedMessage)["detail"]

    def take_report(self, value: bytes) -> None:
        report: ModelReport = msgspec.json.decode(value)
        if report["type"] == "accuracy":
            self.accuracy[report["model"]] = report
            if report["model"] == self.serving:
                self.curve.append(report["similarity"])
        else:
            self.news.append(_drift(report) if report["type"] == "drift" else _decision(report))


_decode_prediction = msgspec.json.Decoder(PredictionMessage).decode


def _drift(report: DriftReport) -> str:
    return f"The trainer detects drift: the accuracy of {report['model']} is falling."


def _decision(report: DecisionReport) -> str:
    outcome = f"{report['model']} is {report['verdict']}" if report["model"] else "It is refused"
    if not (scores := report["scores"]):
        return f"The trainer has made a new model. {outcome}."
    return (
        f"A new model scores {scores['challenger']:.2f} against {report['current']}'s "
        f"{scores['current']:.2f} on {scores['cases']} unseen cases. {outcome}."
    )
