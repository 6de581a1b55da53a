"""The trainer's loop: read what is new, report, and keep one training going when it is due."""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial

import structlog
from kafka import KafkaConsumer
from kafka.errors import KafkaError

from model.errors import UserError
from model.events import Trace
from model.prediction import ForecastSettings
from model.predictor import Predictor
from monitor.config import Settings
from monitor.kafka.clients import consumer, producer
from monitor.kafka.consumer import Offsets
from monitor.kafka.survey import explaining_failures
from monitor.kafka.topics import Names, prepare_topics
from monitor.model_reports import DecisionReport, DriftReport, Trigger
from monitor.store import ModelStore
from monitor.trainer import sources
from monitor.trainer.cohort import cohort, without_truncated
from monitor.trainer.metrics import Metrics
from monitor.trainer.observer import Observer
from monitor.trainer.refresh import Champion, current_champion, due, first_model_is_due, refresh
from monitor.trainer.reporter import TRAINING_BEGINS, Reporter

log = structlog.get_logger(__name__)

ROUND_SECONDS = 0.5
STORE_SECONDS = 2
RETRY_SECONDS = 5
RETRAIN_SECONDS = 60  # after a training that failed


def run_trainer(settings: Settings, metrics: Metrics) -> None:
    """Runs until the process ends. There is nothing to save first."""
    store = ModelStore(settings.models)
    store.current()  # a wrong store is better named now than after the first training
    prepare_topics(settings, "trainer")
    with explaining_failures(settings), producer(settings) as writer:
        reporter = Reporter(writer, Names.of(settings).models, metrics)
        while True:
            with (
                suppress(sources.WasReset),
                consumer(settings, max_poll_records=sources.POLL_RECORDS) as reader,
                ThreadPoolExecutor(1, "training") as pool,
            ):
                Trainer(settings, store, reader, reporter, metrics, pool).run()
            log.info("The monitor was reset, so the trainer starts again")


class Trainer:
    def __init__(
        self,
        settings: Settings,
        store: ModelStore,
        reader: KafkaConsumer,
        reporter: Reporter,
        metrics: Metrics,
        pool: Executor,
    ) -> None:
        self._settings, self._rules, self._store = settings, settings.trainer, store
        self._reader, self._reporter, self._metrics, self._pool = reader, reporter, metrics, pool
        self._mark = sources.last_reset(settings)
        self._observer = Observer(settings, metrics)
        self._observer.window.whole = sources.look_back(reader, settings, self._mark)
        times = sources.report_times(settings)
        self._decided, self._drifted = times.get("decision", 0), times.get("drift", 0)
        self._reported = self._resumed = max(times.values(), default=0)
        self._cut = 0.0  # the drift that the window has been cut back to
        self._champion: Champion | None = None
        self._job: Future[DecisionReport] | None = None
        self._next_look = self._next_training = 0.0

    def run(self) -> None:
        log.info("The trainer is reading the stream", store=self._store.name)
        while True:
            try:
                self._watch()
                try:
                    self._refresh()
                finally:  # a store that fails must not silence live accuracy
                    self._reporter.flush()
            except (KafkaError, UserError) as error:
                self._fail(error)
                time.sleep(RETRY_SECONDS)
            else:
                self._metrics.obstacle = None
                self._metrics.rounds.inc()
                time.sleep(ROUND_SECONDS)
            self._metrics.progressed()

    def _watch(self) -> None:
        observer = self._observer
        for drift in observer.observe(sources.news(self._reader)):
            self._note(drift)
        if self._cut < self._drifted:
            observer.window.forget_before(self._drifted, spare=self._rules.min_cases // 2)
            self._cut = self._drifted
        self._metrics.window.set(len(observer.window))
        if (now := time.time()) - self._reported >= self._rules.report_every:
            for report in observer.accuracy.reports(now):
                self._reporter.add(report)
                self._reported = now
            self._metrics.keep_versions(observer.accuracy.versions)

    def _note(self, drift: DriftReport) -> None:
        # What lies before the last report of an earlier trainer has been dealt with.
        if (moment := datetime.fromisoformat(drift["time"]).timestamp()) > self._resumed:
            self._drifted = max(self._drifted, moment)
            self._reporter.add(drift)

    def _refresh(self) -> None:
        if self._job and self._job.done():
            self._collect(self._job)
        if self._job or time.monotonic() < self._next_training:
            return
        if time.monotonic() >= self._next_look:
            self._follow_store()
        if not (champion := self._champion):
            self._await_first_model()
            return
        entries = self._observer.window.entries()
        times = {"decided": self._decided, "drifted": self._drifted, "now": time.time()}
        if trigger := due(entries, champion, self._rules, **times):
            finished, whole = [entry.trace for entry in entries], self._observer.window.whole
            # Taken now: a case that ends while the state is read must not be missing from both.
            ends = sources.state_ends(self._settings)
            self._start(partial(self._lessons, champion, finished, whole, ends), trigger)

    def _lessons(
        self, champion: Champion, finished: list[Trace], whole: bool, ends: Offsets
    ) -> list[Trace]:
        settings = self._settings
        judge = Predictor(champion.checkpoint, settings.search, ForecastSettings(samples=0), 0)
        return cohort(
            finished,
            whole,
            lambda: (
                trace
                for trace in sources.open_cases(settings, ends, self._mark)
                if judge.is_plausible_start(trace.events[0])
            ),
            self._rules.window,
        )

    def _start(self, lessons: Callable[[], list[Trace]], trigger: Trigger) -> None:
        log.info(TRAINING_BEGINS, trigger=trigger)
        self._metrics.training.set(1)
        champion = self._champion
        self._job = self._pool.submit(
            lambda: refresh(self._settings, self._store, champion, lessons, trigger)
        )

    def _collect(self, job: Future[DecisionReport]) -> None:
        self._job, self._next_look = None, 0
        self._metrics.training.set(0)
        try:
            report = job.result()
        except (KafkaError, UserError) as error:
            self._next_training = time.monotonic() + RETRAIN_SECONDS
            self._fail(error)
        else:
            self._decided = datetime.fromisoformat(report["began"]).timestamp()
            self._reporter.add(report)

    def _follow_store(self) -> None:
        self._champion = current_champion(self._store, self._champion)
        self._next_look = time.monotonic() + STORE_SECONDS

    def _await_first_model(self) -> None:
        """Follow the input until there is enough to learn from, or someone else publishes."""
        began, told = time.monotonic(), None
        with consumer(self._settings, max_poll_records=sources.POLL_RECORDS) as reader:
            cases = sources.InputCases(reader, self._settings)
            while self._store.current() is None:
                for _ in cases.catch_up():
                    self._metrics.progressed()
                self._metrics.progressed()
                self._metrics.obstacle, waited = None, time.monotonic() - began
                if first_model_is_due(len(cases.window), waited, self._rules):
                    self._start(partial(_first_lessons, cases, self._rules.window), "no_model")
                    return
                if told != (told := waited // 60):
                    log.info(
                        "There is no model yet. The first is trained when enough cases have ended, "
                        "by `end: true` or by one of cases.end_activities",
                        ended=len(cases.window),
                        wanted=self._rules.min_cases,
                    )
                time.sleep(STORE_SECONDS)
        self._next_look = 0

    def _fail(self, error: Exception) -> None:
        log.error("The trainer will try again", cause=str(error))
        self._metrics.obstacle = str(error)
        self._metrics.failures.inc()


def _first_lessons(cases: sources.InputCases, window: int) -> list[Trace]:
    finished = [entry.trace for entry in cases.window.entries()]
    opened = cases.assembler.open_traces()
    return without_truncated(cohort(finished, cases.window.whole, lambda: opened, window))
