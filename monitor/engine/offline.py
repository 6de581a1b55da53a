"""The stream's predictions without a broker. Nothing expires and nothing is forgotten."""

from collections.abc import Iterable, Iterator
from typing import Any

from model.event_message import BadEvent
from model.events import SECOND, Event, Trace
from model.predictor import Encoding
from monitor.engine.answers import Answerer, Question, ask
from monitor.engine.case import Case
from monitor.engine.casebook import Casebook
from monitor.engine.rows import RowWriter
from monitor.messages import PredictionMessage

BATCH = 256


class OfflineRun:
    def __init__(self, answerer: Answerer) -> None:
        self.book = Casebook(answerer.settings, answerer.counts)
        self._answerer = answerer
        self._questions: list[Question] = []

    def add(self, case_id: str, event: Event | None, end: bool) -> None:
        """Take one event, or a deletion. Raises BadEvent where the worker would reject it."""
        if event is None:
            self.book.abandon(case_id)
        elif admitted := self.book.admit(case_id, event, end, None):
            self._questions.append(ask(admitted[0], event, admitted[1], None))

    def answer(self) -> list[PredictionMessage]:
        """The predictions for the events added since the last call."""
        questions, self._questions = self._questions, []
        self.book.journal.clear()
        self.book.finished.clear()
        return self._answerer.answer(questions)

    def predict(
        self, stream: Iterable[tuple[str, Event, bool]], batch: int = BATCH
    ) -> Iterator[PredictionMessage]:
        for count, (case_id, event, end) in enumerate(stream, 1):
            try:
                self.add(case_id, event, end)
            except BadEvent as error:
                yield from self.answer()
                raise BadEvent(error.reason, f"Case {case_id}: {error.detail}") from None
            if count % batch == 0:
                yield from self.answer()
        yield from self.answer()


def open_rows(answerer: Answerer, traces: list[Trace], now: int) -> Iterator[dict[str, Any]]:
    """A row for each of these cases, as of `now`."""
    rows = RowWriter(answerer)
    for start in range(0, len(traces), BATCH):
        cases = [Case(t.case_id, None, t.events, Encoding()) for t in traces[start : start + BATCH]]
        messages = answerer.answer([ask(case, case.events[-1], [], None) for case in cases])
        for case, message in zip(cases, messages, strict=True):
            yield rows.row(case, message, now, max(now - case.events[-1].time, 0) / SECOND)
