"""From the workers' output to a window of cases, live accuracy and drift."""

from collections import Counter
from collections.abc import Iterable

import msgspec
import structlog
from kafka.consumer.fetcher import ConsumerRecord

from model.events import Trace
from monitor.config import Settings
from monitor.kafka.topics import Names
from monitor.messages import CaseAssembler
from monitor.model_reports import DriftReport
from monitor.trainer.accuracy import LiveAccuracy
from monitor.trainer.metrics import Metrics
from monitor.trainer.scoring import Published, Scorer, Tally
from monitor.trainer.window import Window

log = structlog.get_logger(__name__)

MOST_UNSORTED = 100_000
WARN_AT = (100, 1000, 10_000)  # cases of a kind
ADVICE = {
    "expired": "Mark the last event with `end: true`, or set cases.end_activities",
    "partial": "If cases now really begin so, run `aston train` on a recent export",
}

_decode_prediction = msgspec.json.Decoder(Published).decode


class Observer:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.window = Window(settings.trainer.window)
        self.accuracy = LiveAccuracy(settings.trainer.rolling_cases)
        self._cases_topic = Names.of(settings).cases
        self._assembler = CaseAssembler()
        self._scorer = Scorer()
        self._metrics = metrics
        self._kinds: Counter[str] = Counter()
        self._scored: list[tuple[float, dict[str, Tally]]] = []
        self._drifts: list[DriftReport] = []

    def observe(self, records: Iterable[ConsumerRecord]) -> list[DriftReport]:
        for record in records:
            self._metrics.progressed()
            take = self._take_case if record.topic == self._cases_topic else self._take_prediction
            try:
                take(record.value or b"", record.timestamp / 1000)
            except ValueError:
                self._metrics.unreadable.inc()
        self._count_scores()
        drifts, self._drifts = self._drifts, []
        return drifts

    def _take_case(self, value: bytes, arrived: float) -> None:
        if (case := self._assembler.add(value)) is None or not case.events:
            return
        if case.outcome == "expired":
            self._scorer.forget(case.case_id, case.run)
        unfit = [flag for flag in case.flags if flag in ("partial", "backfilled")]
        kind = unfit[0] if unfit else case.outcome
        self._count_case(kind)
        if kind == "ended":
            self.window.add(Trace(case.case_id, case.events), case.run, arrived)
        else:
            self.window.discard(case.case_id, case.run)

    def _count_case(self, kind: str) -> None:
        self._metrics.cases.labels(kind).inc()
        self._kinds[kind] += 1
        count = self._kinds[kind]
        if kind in ADVICE and count in WARN_AT and count > self._kinds["ended"]:
            log.warning(f"Most cases are {kind}, and are not learnt from. {ADVICE[kind]}")

    def _take_prediction(self, value: bytes, arrived: float) -> None:
        if tallies := self._scorer.add(_decode_prediction(value)):
            self._scored.append((arrived, tallies))
            if len(self._scored) >= MOST_UNSORTED:
                self._count_scores()

    def _count_scores(self) -> None:
        """Partitions are read one after another, and the detector needs the order of time."""
        for ended, tallies in sorted(self._scored, key=lambda scored: scored[0]):
            if drift := self.accuracy.add(tallies, ended):
                self._drifts.append(drift)
        self._scored = []
