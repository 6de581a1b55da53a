"""Cases for those who need them without a model: from the state topic, or from raw input."""

import contextlib
from collections import Counter
from collections.abc import Iterable

from model.event_message import BadEvent
from model.events import Trace
from monitor.config import Settings
from monitor.engine.case import Case, Status
from monitor.engine.casebook import Casebook
from monitor.engine.journal import Restorer
from monitor.mapping import event_reader


def stored_cases(records: Iterable[tuple[bytes, bytes | None]]) -> list[Case]:
    """The open cases in the state topic's keys and values, each partition's in order."""
    restorer = Restorer()
    for key, value in records:
        restorer.add(key, value)
    return [case for case in restorer.cases.values() if case.status is Status.OPEN]


class TraceAssembler:
    """Applies the worker's rules to input messages, and passes over those it would reject."""

    def __init__(self, settings: Settings) -> None:
        self._read = event_reader(settings)
        self._book = Casebook(settings, Counter())
        self._book.max_open = settings.cases.max_open
        self._max_ended = settings.cases.max_ended

    def add(self, value: bytes | None) -> Trace | None:
        """The message's case, if it has ended. A late event gives the same case again."""
        book = self._book
        with contextlib.suppress(BadEvent):
            match self._read(value):
                case (case_id, None, _):
                    book.abandon(case_id)
                case (case_id, event, end) if event is not None:
                    book.admit(case_id, event, end, None)
        finished, book.finished = book.finished, []
        for _ in book.trim(self._max_ended):
            pass
        book.journal.clear()
        ended = (Trace(c.case_id, events) for c, events, s in finished if s is not Status.EXPIRED)
        return next(ended, None)

    def open_traces(self) -> list[Trace]:
        cases = self._book.open.values()
        return [Trace(case.case_id, case.events.copy(), finished=False) for case in cases]
