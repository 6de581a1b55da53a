"""What the demo has to show, gathered from the topics as any consumer would."""

from collections import deque
from dataclasses import dataclass, field

import msgspec

from monitor.messages import AlertMessage, PredictionMessage, RejectedMessage
from monitor.model_reports import AccuracyReport, DecisionReport, DriftReport, ModelReport

RECENT = 200
FEWEST_SCORED = 20  # cases. The first to finish are the quick ones, and too few to tell by.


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
    curve: list[AccuracyReport] = field(default_factory=list)  # of whichever version was serving
    trainings: int = 0
    decisions: int = 0
    news: list[str] = field(default_factory=list)

    @property
    def waiting(self) -> int:
        return self.sent - len(self.answered)

    @property
    def training(self) -> bool:
        return self.trainings > self.decisions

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
        if report["type"] == "decision":
            self.decisions += 1
            self.news.append(_decision(report))
        elif report["type"] == "drift":
            if (line := _drift(report)) not in self.news[-1:]:
                self.news.append(line)
        elif report["model"] == self.serving and report["cases"] >= FEWEST_SCORED:
            self.curve.append(report)


_decode_prediction = msgspec.json.Decoder(PredictionMessage).decode


def _drift(report: DriftReport) -> str:
    return f"The trainer detects drift: the accuracy of {report['model']} is falling."


def _decision(report: DecisionReport) -> str:
    outcome = f"It is {report['verdict']}" + (f" as {report['model']}" if report["model"] else "")
    if not (scores := report["scores"]):
        return f"The trainer has made a challenger. {outcome}."
    return (
        f"A challenger scores {scores['challenger']:.2f} against {report['current']}'s "
        f"{scores['current']:.2f} on {scores['cases']} unseen cases. {outcome}."
    )
