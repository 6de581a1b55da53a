"""The demo from start to end: train, start the services, replay, and check the answers."""

import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress

from kafka import KafkaConsumer

from model.errors import UserError
from model.event_message import BadEvent, event_message
from model.events import Event, stream_order
from monitor.config import Settings
from monitor.demo.crew import Crew, hire_crew
from monitor.demo.scenario import CHANGE, Scenario
from monitor.demo.status import Status
from monitor.engine.casebook import Casebook
from monitor.kafka.clients import consumer
from monitor.kafka.embedded import embedded_broker
from monitor.kafka.reading import assign_all, read_until
from monitor.kafka.sending import Sender, sender
from monitor.kafka.topics import Names
from monitor.messages import REPLAY_HEADER, encode
from monitor.store import ModelStore
from monitor.trainer.reporter import TRAINING_BEGINS

# Events a second: with --once, while there is a change to watch, and to browse the dashboard by.
BRISK, STEADY, CALM = 250, 80, 10
# The embedded broker drops old data unasked, so the replay never runs far ahead of the worker.
MOST_UNANSWERED = 400
PATIENCE_SECONDS = 120
# It also hands out one transaction with each fetch, so events go in bursts that share one.
TICK_SECONDS = 0.25

Item = tuple[str, Event, bool]


def run_demo(
    scenario: Scenario, show: Callable[[Status], None], *, once: bool, rate: int | None, port: int
) -> Status:
    """Returns only with `once`, and only if every event got exactly one prediction."""
    with embedded_broker() as broker, hire_crew() as crew:
        settings = scenario.settings(broker, crew.folder, port)
        demo = _Demo(scenario, settings, crew, show)
        # The worker compiles its kernels while it waits for the model.
        crew.start("worker", settings)
        crew.start("dashboard", settings)
        demo.train()
        crew.start("trainer", settings)
        with consumer(settings) as reader, sender(settings, Names.of(settings).events) as send:
            demo.replay(reader, send, rate or (BRISK if once else None))
            demo.status.stage = "The replay has ended." + ("" if once else " Ctrl-C ends the demo.")
            demo.tick(reader)
            while not once:
                demo.tick(reader)
        return demo.status


class _Demo:
    def __init__(
        self, scenario: Scenario, settings: Settings, crew: Crew, show: Callable[[Status], None]
    ) -> None:
        self.status = status = Status()
        self._scenario, self._settings, self._crew, self._show = scenario, settings, crew, show
        names = Names.of(settings)
        self._takers = {
            names.predictions: status.take_prediction,
            names.alerts: status.take_alert,
            names.rejected: status.take_rejection,
            names.models: status.take_report,
        }
        self._answered_at = 0.0
        self._changed = False

    def train(self) -> None:
        history = self._scenario.history
        self.status.stage = stage = f"Training briefly on {len(history):,} earlier cases"
        self._update()

        from model.training import train  # late, so that something is shown while torch loads

        def progress(done: int, total: int) -> None:
            self.status.stage = f"{stage}: {done / total:.0%}"
            self._update()

        checkpoint = train(history, self._settings.recipe, progress=progress)
        ModelStore(self._settings.models).publish(checkpoint, history)

    def replay(self, reader: KafkaConsumer, send: Sender, rate: int | None) -> None:
        status, stream = self.status, deque(_telling(self._scenario, self._settings))
        assign_all(reader, *self._takers)
        status.stage = "Waiting for the worker (the first run compiles its kernels)"
        while not self._crew.times_logged("worker", "Model loaded"):
            self.tick(reader)
        self._send(send, stream.popleft())
        self._await_answers(reader)
        status.stage = f"Replaying {len(self._scenario.live):,} cases that the model has not seen"
        due = time.monotonic()
        while stream:
            now = time.monotonic()
            due = max(due, now - 1)  # after a hold-up, go on at the same pace
            while stream and due <= now and status.waiting < MOST_UNANSWERED:
                due += 1 / self._rate_at(stream[0][1].time, rate)
                self._send(send, stream.popleft())
            self.tick(reader)
        self._await_answers(reader)

    def tick(self, reader: KafkaConsumer) -> None:
        status, answered = self.status, len(self.status.answered)
        time.sleep(TICK_SECONDS)
        news = read_until(reader, reader.end_offsets(list(reader.assignment())))
        for record in sorted(news, key=lambda record: record.timestamp):
            self._takers[record.topic](record.value)
        status.trainings = self._crew.times_logged("trainer", TRAINING_BEGINS)
        self._update()
        if len(status.answered) > answered:
            self._answered_at = time.monotonic()
        if status.rejection:
            raise UserError(f"The worker rejected an event: {status.rejection}")
        if status.repeated:
            raise UserError("The worker answered an event twice.")
        if status.waiting and time.monotonic() - self._answered_at > PATIENCE_SECONDS:
            raise UserError(
                f"The worker left {status.waiting:,} of {status.sent:,} events unanswered.\n"
                + self._crew.log("worker")
            )

    def _await_answers(self, reader: KafkaConsumer) -> None:
        while self.status.waiting:
            self.tick(reader)

    def _send(self, send: Sender, item: Item) -> None:
        case_id, event, _ = item
        change = self._scenario.change
        if not self._changed and change is not None and event.time >= change:
            self._changed = True
            self.status.news.append(CHANGE)
        if not self.status.waiting:
            self._answered_at = time.monotonic()
        send(case_id.encode(), encode(event_message(*item)), None, [REPLAY_HEADER])
        self.status.sent += 1

    def _rate_at(self, moment: int, asked: int | None) -> int:
        """Days go by in seconds, so the story waits for a training, however slow the machine."""
        told = self._scenario.told
        rate = asked or (STEADY if told is not None and moment < told else CALM)
        return min(rate, CALM) if told is not None and self.status.training else rate

    def _update(self) -> None:
        self._crew.check()
        self.status.dashboard = self.status.dashboard or self._crew.first_line("dashboard")
        self._show(self.status)


def _telling(scenario: Scenario, settings: Settings) -> list[Item]:
    """The events to replay, less the repeats that a worker rightly passes over in silence."""
    book, items = Casebook(settings, Counter()), []
    for item in stream_order(scenario.live):
        with suppress(BadEvent):  # it is sent, for the worker to say what is wrong with it
            if book.admit(*item, None) is None:
                continue
        items.append(item)
        book.journal.clear()
    return items
