"""Turning what happened in a casebook into records for the topics."""

from collections.abc import Iterator

from monitor.engine.alarms import Alarms
from monitor.engine.answers import Answerer, Question, ask
from monitor.engine.case import Case, Status
from monitor.engine.casebook import Casebook
from monitor.engine.outputs import Outputs
from monitor.engine.rows import RowWriter
from monitor.messages import FinishedCase, Flag, Outcome, PredictionMessage, case_parts, encode


class Publisher:
    """`wall` is the present in microseconds since the epoch."""

    def __init__(self, answerer: Answerer, book: Casebook) -> None:
        self.alarms = Alarms(answerer, book)
        self._answerer = answerer
        self._book = book
        self._rows = RowWriter(answerer) if answerer.settings.topics.open_cases else None

    def answer(self, questions: list[Question], wall: int, out: Outputs) -> None:
        messages = self._answerer.answer(questions)
        out.predictions += [(message["case_id"].encode(), encode(message)) for message in messages]
        counts, knows = self._answerer.counts, self._answerer.predictor.knows
        counts["predictions"] += len(messages)
        counts["unknown_activities"] += sum(not knows(question.event) for question in questions)
        if self._answerer.watch.rules:
            for question, message in zip(questions, messages, strict=True):
                self.alarms.after_event(question, message, wall, out)
        if self._rows:
            for message in {message["case_id"]: message for message in messages}.values():
                self._write_row(self._rows, message, wall, out)

    def ring(self, wall: int, out: Outputs) -> Iterator[Case]:
        for case, changed in self.alarms.ring(wall, out):
            if changed and self._rows:
                [message] = self._answerer.answer([ask(case, case.events[-1], [], None)])
                self._write_row(self._rows, message, wall, out)
            yield case

    def flush(self, wall: int, out: Outputs) -> None:
        """Publish the cases that have finished, and the journal."""
        book, predictor = self._book, self._answerer.predictor
        for case, events, status in book.finished:
            key = case.case_id.encode()
            outcome: Outcome = "expired" if status is Status.EXPIRED else "ended"
            flags: list[Flag] = [] if predictor.is_plausible_start(events[0]) else ["partial"]
            if case.unmatched is not None:
                flags.append("backfilled")
            parts = case_parts(FinishedCase(case.case_id, case.run, outcome, flags, events))
            out.cases += [(key, part) for part in parts]
            self._answerer.counts[outcome] += 1
            if case.alarms and case.status is not Status.OPEN:
                self.alarms.clear(case, f"The case {outcome}.", book.time_of(case, wall), out)
            if self._rows and case.case_id not in book.open:
                out.open_cases.append((key, None))
        out.state += book.journal
        book.finished, book.journal = [], []

    def _write_row(
        self, rows: RowWriter, message: PredictionMessage, wall: int, out: Outputs
    ) -> None:
        if case := self._book.open.get(message["case_id"]):
            row = rows.row(case, message, self._book.time_of(case, wall))
            out.open_cases.append((case.case_id.encode(), encode(row)))
