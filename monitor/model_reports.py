"""The messages on `aston.models`. Each is keyed by its `type`, so each kind stays in order."""

from datetime import UTC, datetime
from typing import Literal

from typing_extensions import TypedDict

from model.events import format_time, to_time

Trigger = Literal["no_model", "cases", "time", "drift"]
Verdict = Literal["first", "promoted", "refused", "held", "superseded"]


class AccuracyReport(TypedDict):
    """How well one version's published predictions did, over its latest finished cases."""

    schema: Literal[1]
    type: Literal["accuracy"]
    time: str
    model: str
    cases: int
    predictions: int
    similarity: float
    """Of `suffix` to what really followed, by Levenshtein, from 0 to 1."""
    next_activity: float
    """The share of predictions whose `suffix` began with the activity that came next."""


class DriftReport(TypedDict):
    """The similarity of one version's predictions has fallen."""

    schema: Literal[1]
    type: Literal["drift"]
    time: str
    model: str
    before: float
    after: float


class GateScores(TypedDict):
    """Both models' mean similarity on recent cases that neither was trained on."""

    cases: int
    predictions: int
    current: float
    challenger: float
    margin: float
    """By how much the challenger had to win, for the win not to be chance."""


class DecisionReport(TypedDict):
    """What became of a newly trained model."""

    schema: Literal[1]
    type: Literal["decision"]
    time: str
    began: str
    """When the training began. Cases that finished later count as new for the next."""
    trigger: Trigger
    verdict: Verdict
    """`held` and `superseded` won, but a rollback or another publisher keeps them from serving."""
    current: str | None
    """The version that was challenged."""
    model: str | None
    """The challenger's version. A refused challenger is not stored."""
    finished_cases: int
    open_cases: int
    scores: GateScores | None


ModelReport = AccuracyReport | DriftReport | DecisionReport


def report_time(seconds: float) -> str:
    return format_time(to_time(datetime.fromtimestamp(seconds, UTC)))
