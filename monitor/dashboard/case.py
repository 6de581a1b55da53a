"""What the dashboard remembers of one case, in little room: it holds a great many."""

import struct
from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar, cast

import msgspec
import zstandard

from model.events import SECOND, Event, label, to_time
from monitor.dashboard.alerts import Alerts
from monitor.messages import Flag, PredictionMessage

# Of each earlier prediction, so many steps are kept. The latest is kept whole.
PATH_STEPS = 50
# Position, length of the path, confidence, the event's own probability, and seconds remaining.
FIGURES = struct.Struct("<IIff3f")
UNKNOWN = -1.0
MILLISECOND = SECOND // 1000

Outcome = Literal["ended", "expired", "replaced"]
Key = tuple[str, str | None]  # case id and run
T = TypeVar("T")

decode_prediction = msgspec.json.Decoder(PredictionMessage).decode
_compress = zstandard.ZstdCompressor(level=1).compress
_decompress = zstandard.ZstdDecompressor().decompress
_time = attrgetter("time")


@lru_cache(maxsize=100_000)
def _first_seen(value: object) -> object:
    return value


def shared(value: T) -> T:
    """One copy of a name or a path that many cases have."""
    return cast(T, _first_seen(value))


class Outlook(NamedTuple):
    """The gist of one prediction."""

    position: int
    path: tuple[str, ...]
    path_length: int
    confidence: float
    probability: float | None  # that the event itself had been given
    finish: tuple[int, ...] | None  # the times of the three quantiles


class Step(msgspec.Struct, gc=False):
    """An event, and what was predicted when it arrived, if that is known."""

    activity: str
    lifecycle: str | None
    resource: str | None
    time: int
    model: str | None = None
    notes: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    figures: bytes | None = None
    lateness: int = 0  # remaining time runs from the case's last event, which a late one is not

    @classmethod
    def of(cls, event: Event) -> "Step":
        return cls(
            shared(event.activity), shared(event.lifecycle), shared(event.resource), event.time
        )

    def label(self, with_lifecycle: bool) -> str:
        return label(cast(Event, self), with_lifecycle)

    @property
    def outlook(self) -> Outlook | None:
        if self.figures is None:
            return None
        position, length, confidence, probability, *seconds = FIGURES.unpack(self.figures)
        gist = position, self.path, length, round(confidence, 4)
        if probability == UNKNOWN:
            return Outlook(*gist, None, None)
        last = self.time + self.lateness
        finish = tuple([last + round(each * 1000) * MILLISECOND for each in seconds])
        return Outlook(*gist, round(probability, 6), finish)


class Case(msgspec.Struct, gc=False, eq=False):
    case_id: str
    run: str | None
    steps: list[Step]  # in time order
    position: int = 0  # events that it is known to have; retention may have taken some from us
    predicted: int = 0  # the position of the latest prediction
    outcome: Outcome | None = None
    flags: tuple[Flag, ...] = ()
    packed: bytes | None = None  # the latest prediction
    newest: Step | None = None  # the step that it answered
    alerts: Alerts | None = None

    @property
    def key(self) -> Key:
        return self.case_id, self.run

    @property
    def prediction(self) -> PredictionMessage | None:
        return decode_prediction(_decompress(self.packed)) if self.packed else None

    @property
    def outlook(self) -> Outlook | None:
        """What is expected now: nothing if the case is over, or if that prediction is gone."""
        current = self.outcome is None and self.newest and self.predicted == self.position
        return self.newest.outlook if current and self.newest else None

    def add_prediction(self, step: Step, message: PredictionMessage, raw: bytes) -> None:
        position = message["position"]
        is_latest = position >= self.position
        if position <= self.position and (place := self._unanswered(step)) is not None:
            self.steps[place] = step
        else:
            insort(self.steps, step, key=_time)
        if "late" in message["flags"]:
            last = next(
                each for each in reversed(self.steps) if is_latest or each.model is not None
            )
            step.lateness = last.time - step.time
        self.predicted, self.newest = position, step
        self.position = max(self.position, position)
        self.packed = bytes(memoryview(_compress(raw)))  # a copy, without the compressor's slack
        self.add_flags(message["flags"])

    def add_flags(self, flags: Iterable[Flag]) -> None:
        """All flags stay, except that a backfill may bring a partial case its beginning."""
        if flags or self.flags:
            self.flags = shared(tuple(sorted({*self.flags} - {"partial"} | {*flags})))

    def add_events(self, events: list[Event]) -> None:
        """Take in a whole prefix. Steps that are here already keep their predictions."""
        known: dict[tuple[object, ...], deque[Step]] = defaultdict(deque)
        for step in self.steps:
            known[_identity(step)].append(step)
        steps = [
            twins.popleft() if (twins := known.get(_identity(event))) else Step.of(event)
            for event in events
        ]
        steps += (step for twins in known.values() for step in twins)
        self.steps = sorted(steps, key=_time)
        self.position = max(self.position, len(events))

    def _unanswered(self, wanted: Step) -> int | None:
        """The place of this event, if another topic told of it first."""
        for place in range(bisect_left(self.steps, wanted.time, key=_time), len(self.steps)):
            step = self.steps[place]
            if step.time > wanted.time:
                break
            if step.model is None and _identity(step) == _identity(wanted):
                return place
        return None


def answered_step(message: PredictionMessage) -> Step:
    """Raises ValueError for figures that no worker would send."""
    forecast, path = message["forecast"], expected_path(message)
    is_new = forecast and forecast["surprise"]["unknown_activity"]
    step = Step(
        shared(message["activity"]),
        shared(message.get("lifecycle")),
        shared(message.get("resource")),
        checked_time(message["timestamp"]),
        shared(message["model"]),
        shared((*message["flags"], "unknown_activity") if is_new else tuple(message["flags"])),
    )
    figures = [next_steps(message).get(path[0] if path else None, 0)]
    if forecast:
        left = forecast["remaining_seconds"]
        figures += forecast["surprise"]["probability"], left["p10"], left["p50"], left["p90"]
    if not 0 < message["position"] < 2**32 or min(figures) < 0 or max(figures) > 1e30:
        raise ValueError("A figure of a prediction is out of range.")
    if not message["closed"]:
        step.path = shared(tuple(map(shared, path[:PATH_STEPS])))
        figures += [UNKNOWN] * (5 - len(figures))
        step.figures = FIGURES.pack(message["position"], len(path), *figures)
    return step


def checked_time(moment: datetime) -> int:
    if moment.tzinfo is None:
        raise ValueError("A time lacks its zone.")
    return to_time(moment)


def history_of(message: PredictionMessage) -> list[Event]:
    return [
        Event(step["activity"], checked_time(step["timestamp"]), lifecycle=step["lifecycle"])
        for step in message.get("history", ())
    ]


def expected_path(message: PredictionMessage) -> list[str]:
    return message["forecast"]["path"] if message["forecast"] else message["suffix"]


def next_steps(message: PredictionMessage) -> dict[str | None, float]:
    """The chance of each next activity; None is the end. With no forecast, the beam's share."""
    if forecast := message["forecast"]:
        return {**forecast["next"], None: forecast["ends"]}  # type: ignore[dict-item]
    chances: dict[str | None, float] = defaultdict(float)
    for found in (message, *message["alternatives"]):
        chances[found["suffix"][0] if found["suffix"] else None] += found["probability"]
    return chances


def _identity(step: Step | Event) -> tuple[object, ...]:
    return step.time, step.activity, step.lifecycle
