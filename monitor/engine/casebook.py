"""The cases of one partition, and every change to them."""

import math
from collections import Counter, OrderedDict
from collections.abc import Iterator

from model.event_message import BadEvent
from model.events import Event, is_named
from model.predictor import Encoding
from monitor.config import Settings
from monitor.engine import journal
from monitor.engine.case import (
    Case,
    Origin,
    Status,
    begins_new_run,
    is_repeat,
    is_unchanged,
    numbers_anew,
    status_after,
)
from monitor.engine.journal import Kind, Record
from monitor.engine.twins import is_awaited, missing_events
from monitor.messages import Flag


class Casebook:
    """Each change goes into `journal`, and each case that ends or expires into `finished`.

    The owner empties both. `finished` holds a case with its events and status at that moment.
    """

    def __init__(self, settings: Settings, counts: Counter[str]) -> None:
        # Both in the order of `seen`, so that the next to expire or be forgotten is the first.
        self.open: OrderedDict[str, Case] = OrderedDict()
        self.ended: OrderedDict[str, Case] = OrderedDict()
        self.clock = 0  # milliseconds for which workers have served this partition
        self.replay_shift = 0  # the `shift` of the latest replayed event
        self.max_open: float = math.inf
        self.journal: list[Record] = []
        self.finished: list[tuple[Case, list[Event], Status]] = []
        self._rules = settings.cases
        self._end_activities = settings.cases.end_activities
        self._watched = settings.mapping.watched
        self._counts = counts

    def find(self, case_id: str) -> Case | None:
        return self.open.get(case_id) or self.ended.get(case_id)

    def time_of(self, case: Case, wall: int) -> int:
        """The present, for this case. For a replayed one, that is how far the replay has come."""
        return max(wall + (self.replay_shift if case.shift else 0), case.events[-1].time)

    def take_over(self, restorer: journal.Restorer) -> None:
        self.clock = restorer.clock
        for case in sorted(restorer.cases.values(), key=lambda case: (case.seen, case.shift)):
            self.replay_shift = case.shift or self.replay_shift
            (self.open if case.status is Status.OPEN else self.ended)[case.case_id] = case

    def admit(
        self, case_id: str, event: Event, end: bool, origin: Origin | None
    ) -> tuple[Case, list[Flag]] | None:
        """Add an event to its case. Returns None for one that tells nothing new."""
        case = self.open.get(case_id) or self.ended.get(case_id)
        flags: list[Flag] = []
        kind = Kind.ARRIVED
        if case is None:
            case = self._begin(case_id, _run(origin))
        elif self._passes_over(case, event, end, origin):
            return None
        elif begins_new_run(case, event, origin):
            earlier, kind = case, Kind.REUSED
            case = self._begin(case_id, _run(origin))
            self._forget(earlier)
            case.reused = True
            flags.append("reused_id")
        else:
            self._check_length(len(case.events) + 1)

        if late := case.insert(event):
            flags.append("late")
            self._counts["late"] += 1
        if case.status is Status.EXPIRED or (case.status is Status.ENDED and not late):
            flags.append("reopened")
        if origin is not None:
            # Never 0 for a replayed case, since that marks a live one.
            case.shift = (case.events[-1].time - origin.sent * 1000 or 1) if origin.replayed else 0
            self.replay_shift = case.shift or self.replay_shift
            if end:
                case.closer = origin
        self._file(case, status_after(case, end, late, self._end_activities))
        self.journal.append(journal.entry_record(case, kind, event))
        return case, flags

    def load(self, case_id: str, history: list[Event], ended: bool, run: str) -> Case | None:
        """Merge a case's history from an export. Returns None if it holds nothing new."""
        known = self.find(case_id)
        if known is not None and known.reused:
            return None
        if not (missing := missing_events(history, known.events if known else [])):
            return None
        self._check_length(len(missing) + (len(known.events) if known else 0))
        case = known or self._begin(case_id, run)
        # The export decides the status only if it knows of something later than the feed does.
        status, (last_place, last) = case.status, missing[-1]
        if status is not Status.CLOSED and last_place == len(case.events) + len(missing) - 1:
            ended = ended or is_named(last, self._end_activities)
            status = Status.ENDED if ended else Status.OPEN
        case.status, case.seen = status, self.clock
        for place, event in missing:
            journal.record_event(case, Kind.LOADED, event, place)
            self.journal.append(journal.entry_record(case, Kind.LOADED, event, place))
        self._counts["backfilled"] += 1
        self._file(case, status, announce=known is not None)
        return case

    def abandon(self, case_id: str) -> None:
        """Expire a case now: nothing more will come of it."""
        if case := self.open.get(case_id):
            self._file(case, Status.EXPIRED)
            self.journal.append(journal.entry_record(case, Kind.DECIDED))

    def sweep(self, max_ended: int) -> Iterator[Case]:
        """Expire idle cases and forget ended ones, yielding each, as far as the caller asks."""
        idle, grace = self._rules.idle * 1000, self._rules.grace * 1000
        while self.open and self.clock - (case := next(iter(self.open.values()))).seen >= idle:
            self.abandon(case.case_id)
            yield case
        while self.ended and self.clock - (case := next(iter(self.ended.values()))).seen >= grace:
            self._forget(case)
            yield case
        yield from self.trim(max_ended)

    def trim(self, max_ended: int) -> Iterator[Case]:
        while len(self.ended) > max_ended:
            self._forget(case := next(iter(self.ended.values())))
            yield case

    def _passes_over(self, case: Case, event: Event, end: bool, origin: Origin | None) -> bool:
        if event.event_id is not None and numbers_anew(case, event):
            return False
        if case.unmatched and is_awaited(case, event):
            journal.record_event(case, Kind.MATCHED, event)
            if end:
                case.closer = origin
                self._file(case, Status.CLOSED)
            self.journal.append(journal.entry_record(case, Kind.MATCHED, event))
            self._counts["duplicates"] += 1
            return True
        if is_repeat(case, event, end, self._end_activities):
            self._counts["duplicates"] += 1
            return True
        closes = end and case.status is not Status.CLOSED
        if self._watched and not closes and is_unchanged(case, event, self._watched):
            self._counts["filtered"] += 1
            return True
        return False

    def _begin(self, case_id: str, run: str | None) -> Case:
        if len(self.open) >= self.max_open:
            raise BadEvent(
                "too_many_cases",
                f"The worker holds {self._rules.max_open:,} open cases (cases.max_open).",
            )
        return Case(case_id, run, [], Encoding())

    def _check_length(self, length: int) -> None:
        if length > self._rules.max_events:
            raise BadEvent(
                "case_too_long",
                f"The case would have over {self._rules.max_events:,} events (cases.max_events).",
            )

    def _file(self, case: Case, status: Status, announce: bool = True) -> None:
        case_id = case.case_id
        case.status, case.seen = status, self.clock
        here, other = (self.open, self.ended) if status is Status.OPEN else (self.ended, self.open)
        if case_id in here:
            here.move_to_end(case_id)
        else:
            other.pop(case_id, None)
            here[case_id] = case
        if announce and status is not Status.OPEN:
            self.finished.append((case, case.events.copy(), status))

    def _forget(self, case: Case) -> None:
        del self.ended[case.case_id]
        case.forgotten = True
        self.journal += journal.tombstones(case)


def _run(first: Origin | None) -> str | None:
    return f"{first.partition}:{first.offset}" if first else None
