"""The alerts of one partition: after each event, and on a timer."""

import heapq
from collections.abc import Iterator

from monitor.alerts.checks import Situation
from monitor.alerts.watch import Review, alert_message, clear
from monitor.engine import journal
from monitor.engine.answers import Answerer, Question
from monitor.engine.case import Case
from monitor.engine.casebook import Casebook
from monitor.engine.outputs import Outputs
from monitor.messages import AlertMessage, PredictionMessage, encode

Timer = list[tuple[int, str]]
AT_ONCE = -(2**62)


def clearing_messages(case: Case, why: str, wall: int) -> list[AlertMessage]:
    """For a case that is dropped with its alerts standing."""
    alarms = case.alarms or {}
    changes = clear(alarms, list(alarms), why).changes
    return [alert_message(case.case_id, case.run, c, wall + case.shift) for c in changes]


class Alarms:
    def __init__(self, answerer: Answerer, book: Casebook) -> None:
        self._answerer = answerer
        self._book = book
        # Heaps of times and case ids: one for live cases, and one for replayed ones.
        self._timers: tuple[Timer, Timer] = ([], [])

    def resume(self) -> None:
        """Wake-up times are not stored, and the rules may have changed: look at every case."""
        for case in self._book.open.values():
            if self._answerer.watch.timed or case.alarms:
                self._set_timer(case, AT_ONCE)

    def after_event(
        self, question: Question, message: PredictionMessage, wall: int, out: Outputs
    ) -> None:
        case, origin = question.case, question.origin
        # In a backlog the next event may be waiting, so an event is judged as of its sending.
        _, events, length, _ = question.request
        now = events[length - 1].time
        if origin is None or not origin.replayed:
            now = max(now, wall if origin is None else origin.sent * 1000)
        if question.closed:
            self.clear(case, "The case ended.", now, out)
        else:
            arrived = question.event if origin else None
            predictor, forecast = self._answerer.predictor, message["forecast"]
            self._review(case, Situation(predictor, question.request, now, forecast, arrived), out)

    def clear(self, case: Case, why: str, now: int, out: Outputs) -> None:
        if case.alarms:
            self._publish(case, clear(case.alarms, list(case.alarms), why), now, out)

    def ring(self, wall: int, out: Outputs) -> Iterator[tuple[Case, bool]]:
        """Review each case whose time has come. Yields it, and whether its alerts changed."""
        book = self._book
        for timer, now in zip(self._timers, (wall, wall + book.replay_shift), strict=True):
            while timer and timer[0][0] <= now:
                wake, case_id = heapq.heappop(timer)
                if (case := book.open.get(case_id)) and case.wake == wake:
                    case.wake = None
                    moment = book.time_of(case, wall)
                    situation = Situation(self._answerer.predictor, case.request, moment)
                    yield case, self._review(case, situation, out)

    def _review(self, case: Case, situation: Situation, out: Outputs) -> bool:
        review = self._answerer.watch.review(case.alarms or {}, situation)
        self._publish(case, review, situation.now, out)
        if review.wake is not None:
            self._set_timer(case, review.wake)
        return bool(review.changes)

    def _publish(self, case: Case, review: Review, now: int, out: Outputs) -> None:
        for change in review.changes:
            message = alert_message(case.case_id, case.run, change, now)
            out.alerts.append((case.case_id.encode(), encode(message)))
            self._answerer.counts[f"alerts_{message['state']}"] += 1
        if review.alarms != (case.alarms or {}):
            case.alarms = review.alarms
            if not case.forgotten:
                self._book.journal.append(journal.alarms_record(case))

    def _set_timer(self, case: Case, wake: int) -> None:
        """Looking early does no harm, so a case keeps the earlier of two times."""
        if case.wake is not None and case.wake <= wake:
            return
        case.wake = wake
        timer = self._timers[bool(case.shift)]
        heapq.heappush(timer, (wake, case.case_id))
        if len(timer) > 2 * len(self._book.open) + 1000:
            find = self._book.open.get
            timer[:] = sorted({(at, id_) for at, id_ in timer if (c := find(id_)) and c.wake == at})
