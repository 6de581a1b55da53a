"""A log as a stream of event messages."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, timedelta
from itertools import count

from msgspec.structs import replace

from model.errors import UserError
from model.event_message import BadEvent, event_message, parse_time
from model.events import SECOND, Event, Scalar, Trace, format_time, stream_order
from model.logs.unfinished import end_of_log
from monitor.config import Settings
from monitor.messages import REPLAY_HEADER, encode

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d[\d:.]*(?:Z|[-+][\d:]+))?")
REPORT_EVENTS = 1000

Send = Callable[[bytes, bytes], object]  # key and value
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Plan:
    speed: float | None = None  # seconds of the log in one of the clock
    rate: float | None = None  # events a second; with neither, at full speed
    shift_to_now: bool = False
    laps: int | None = 1  # None goes on for ever

    @property
    def is_live(self) -> bool:
        """Whether the wall clock is the right one to judge the events by."""
        return self.shift_to_now and self.rate is None and self.speed in (None, 1)

    def due(self, events: int, log_time: int) -> float:
        """Seconds into a lap at which this many events, and this much of the log, have gone by."""
        if self.speed:
            return log_time / SECOND / self.speed
        return events / self.rate if self.rate else 0.0


def replay_to_kafka(
    traces: list[Trace],
    plan: Plan,
    settings: Settings,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> int:
    """Returns the number of events sent, once Kafka has confirmed them all."""
    # Imported late, so that printing a log needs no Kafka client.
    from monitor.kafka.sending import sender
    from monitor.kafka.topics import Names, prepare_topics

    _check_mapping(traces, settings)
    prepare_topics(settings, "replay")
    headers = [] if plan.is_live else [REPLAY_HEADER]
    with sender(settings, Names.of(settings).events) as send:
        return replay(traces, plan, lambda k, v: send(k, v, None, headers), progress, stop)


def _check_mapping(traces: list[Trace], settings: Settings) -> None:
    """A topic of messages in another shape must not be filled with ones that all get rejected."""
    from monitor.mapping import event_reader

    try:
        for trace in traces[:1]:
            event_reader(settings)(encode(event_message(trace.case_id, trace.events[0])))
    except BadEvent as error:
        raise UserError(
            f"The worker would reject these events. {error.detail} Replay sends plain event "
            "messages, so it needs settings without [mapping]. `aston backfill` works with one."
        ) from None


def replay(
    traces: list[Trace],
    plan: Plan,
    send: Send,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> int:
    """Send each event when it is due. Setting `stop` ends it early. `progress` is of one lap."""
    stop = stop or threading.Event()
    total = sum(len(trace.events) for trace in traces)
    sent = 0
    for due, key, value in _schedule(traces, plan) if total else ():
        if (wait := due - time.monotonic()) > 0:
            stop.wait(min(wait, threading.TIMEOUT_MAX))
        if stop.is_set():
            break
        send(key, value)
        sent += 1
        if progress and (wait > 0 or sent % REPORT_EVENTS == 0 or sent % total == 0):
            progress((sent - 1) % total + 1, total)
    return sent


def _schedule(traces: list[Trace], plan: Plan) -> Iterator[tuple[float, bytes, bytes]]:
    """Each message with its key, and when it is due on the monotonic clock."""
    stream = stream_order(traces)
    first, last = stream[0][1].time, end_of_log(traces)
    length = plan.due(len(stream), last - first)
    mark = _unused_mark(traces)
    start = time.monotonic()
    for lap in count(1) if plan.laps is None else range(1, plan.laps + 1):
        # The last event is dated when it is sent, so that none is dated in the future.
        ahead = min(length * SECOND, last - first)
        shift = round((time.time() + max(start - time.monotonic(), 0)) * SECOND + ahead) - last
        suffix = f"{mark}{lap}" if lap > 1 else ""
        for number, (case_id, event, end) in enumerate(stream):
            moment = min(event.time, last)  # a mistyped year is not waited for
            due = start + plan.due(number, moment - first)
            dated = _shifted(event, moment, shift) if plan.shift_to_now else event
            name = case_id + suffix
            yield due, name.encode(), encode(event_message(name, dated, end))
        start += length


def _unused_mark(traces: list[Trace]) -> str:
    """What stands between a case id and the lap, so that no fresh id is one of the log's own."""
    runs = (len(run) for trace in traces for run in re.findall("~+", trace.case_id))
    return "~" * (max(runs, default=0) + 1)


def _shifted(event: Event, moment: int, shift: int) -> Event:
    """Dates among the attributes move too, or every due date would be long past."""
    attributes = event.attributes and {
        name: _shifted_value(value, shift) for name, value in event.attributes.items()
    }
    return replace(event, time=moment + shift, attributes=attributes)


def _shifted_value(value: Scalar, shift: int) -> Scalar:
    if isinstance(value, str) and (match := ISO_DATE.fullmatch(value)):
        with suppress(ValueError, OverflowError):
            if match[1]:
                return format_time(parse_time(value, UTC) + shift)
            return str(date.fromisoformat(value) + timedelta(round(shift / SECOND / 86_400)))
    return value
