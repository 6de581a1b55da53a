"""Faults thrown at real workers on Apache Kafka, under load, with an oracle watching."""

import json
import random
import signal
import time
from contextlib import ExitStack, contextmanager, suppress

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from monitor.kafka.topics import Names, prepare_topics
from tests.processes import Process, wait_until
from tests.streams import Follower, Load, finish, new_admin, random_stream

EAGER_COMPACTION = {
    "segment.ms": 1000,
    "min.cleanable.dirty.ratio": 0.01,
    "delete.retention.ms": 30_000,
}
# Ended cases are soon forgotten, so the state topic is full of tombstones.
FORGETFUL = {"max_ended": 20}
WORKER_FAULTS = (
    "kill",
    "stop_with_backlog",
    "join",
    "leave",
    "pause",
    "refuse_produce",
    "move_offsets_ahead",
)
BROKER_FAULTS = ("restart_brokers", "lose_one_broker")


def configure_topic(admin, topic, values):
    """A value of None restores the default."""
    entries = [
        ConfigEntry(
            name,
            value and str(value),
            incremental_operation=AlterConfigOpType.SET if value else AlterConfigOpType.DELETE,
        )
        for name, value in values.items()
    ]
    resource = ConfigResource("topic", topic, incremental_configs=entries)
    finish(admin.incremental_alter_configs([resource]))


class Storm:
    """Each fault is a context manager that yields once workers are free to recover from it.

    Every new worker starts in an empty folder, and the state topic is compacted all along.
    """

    def __init__(self, kafka, settings, oracle, seed, rate):
        self._kafka, self._settings, self._oracle = kafka, settings, oracle
        self._names = Names.of(settings)
        self._seed, self._rate = seed, rate
        self._random = random.Random(seed)
        self._stack = ExitStack()
        self._started, self.workers = [], []

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.push(self._stack)
            self._begin()
            on_failure.pop_all()
        return self

    def _begin(self):
        settings, names = self._settings, self._names
        self._partitions = prepare_topics(settings)[names.events]
        self._admin = new_admin(settings)
        configure_topic(self._admin, names.state, EAGER_COMPACTION)
        self._answered_from = {}
        self.predictions = self._stack.enter_context(
            Follower(settings, names.predictions, self._note)
        )
        self.cases = self._stack.enter_context(Follower(settings, names.cases))
        stream = random_stream(self._seed)
        self._load = self._stack.enter_context(Load(settings, self._oracle, stream, self._rate))
        self._start_worker()
        self._wait_until_serving()

    def __exit__(self, *error):
        return self._stack.__exit__(*error)

    def strike(self, fault):
        """Returns the seconds until every partition has answered an event sent after the fault."""
        time.sleep(self._random.uniform(0, 0.3))
        with getattr(self, fault)():
            began = time.monotonic()
            self._wait_until_serving()
            return time.monotonic() - began

    def audit(self):
        """Ends the load. Returns the audits of the predictions and of the finished cases."""
        oracle = self._oracle
        self._load.stop()
        # A last answer in each partition shows that nothing is still on its way.
        with suppress(TimeoutError):  # The audit then says what is missing.
            wait_until(lambda: self._answered_from == self._load.delivered)
            wait_until(lambda: len(self.predictions.kept) >= oracle.count)
            wait_until(lambda: len(self.cases.kept) >= len(oracle.ended))
        return oracle.audit(self.predictions.kept), oracle.audit_cases(self.cases.kept)

    def false_alarms(self):
        """The errors that workers logged. No fault here deletes anything, so each is a bug."""
        return [
            line
            for worker in self._started
            for line in worker.logged()
            if line["logger"].startswith("monitor")
            and (line["level"] == "error" or "exception" in line)
        ]

    def state_was_compacted(self):
        """Offset 0 is a partition's first claim, which any later one replaces."""
        with Follower(self._settings, self._names.state, lambda record: record.offset()) as state:
            return wait_until(lambda: state.kept)[0] > 0

    def _note(self, record):
        message = json.loads(record.value())
        partition, offset = message["source"]["partition"], message["source"]["offset"]
        self._answered_from[partition] = max(offset, self._answered_from.get(partition, 0))
        return message

    def _wait_until_serving(self):
        sent = self._oracle.count
        firsts = {}

        def serving():
            assert not self._load.failures, f"The load was not sent: {self._load.failures[0]}"
            for worker in self.workers:
                assert worker.alive, worker.stderr[-3000:]
            if self._load.acknowledged > sent and not firsts:
                firsts.update(self._load.delivered)
            answered = self._answered_from
            return firsts and all(
                answered.get(number, -1) > firsts.get(number, -1)
                for number in range(self._partitions)
            )

        wait_until(serving, "answers in every partition")

    def _start_worker(self):
        worker = self._stack.enter_context(Process("worker", settings=self._settings))
        self._started.append(worker)
        self.workers.append(worker)
        return worker

    def _take_worker(self):
        return self.workers.pop(self._random.randrange(len(self.workers)))

    def _add_worker(self):
        self._start_worker().wait_for_log("Partitions assigned")

    def _have_two_workers(self):
        if len(self.workers) == 1:
            self._add_worker()

    @contextmanager
    def kill(self):
        self._take_worker().kill()
        if not self.workers:
            self._start_worker()
        yield

    @contextmanager
    def stop_with_backlog(self):
        worker = self._take_worker()
        self._load.burst(4 * self._rate)
        time.sleep(self._random.uniform(0.05, 0.2))
        worker.signal(signal.SIGTERM)
        if not self.workers:
            self._start_worker()
        yield
        assert worker.wait() == 0, worker.stderr[-3000:]

    @contextmanager
    def join(self):
        if len(self.workers) == 3:
            self._take_worker().stop()
        self._add_worker()
        yield

    @contextmanager
    def leave(self):
        self._have_two_workers()
        worker = self._take_worker()
        worker.signal(signal.SIGTERM)
        yield
        assert worker.wait() == 0, worker.stderr[-3000:]

    @contextmanager
    def pause(self):
        """It wakes after another has taken its partitions and gone on with them."""
        self._have_two_workers()
        self._wait_until_serving()
        # A spare that holds no partitions would lose none.
        busy = [w for w in self.workers if w.logged("Partitions assigned")[-1]["partitions"]]
        self.workers.remove(sleeper := self._random.choice(busy))
        with sleeper.paused():
            self._wait_until_serving()
            joins = len(sleeper.logged("Partitions assigned"))
        self.workers.append(sleeper)
        sleeper.wait_for_log("Partitions assigned", joins + 1)
        yield

    @contextmanager
    def refuse_produce(self):
        """The predictions are refused, while the state and marker beside them are accepted."""

        def refusals():
            return sum(worker.stderr.count("MessageSizeTooLarge") for worker in self.workers)

        before = refusals()
        configure_topic(self._admin, self._names.predictions, {"max.message.bytes": 100})
        wait_until(lambda: refusals() > before, "a refused batch")
        configure_topic(self._admin, self._names.predictions, {"max.message.bytes": None})
        yield

    @contextmanager
    def move_offsets_ahead(self):
        while self.workers:
            self._take_worker().stop()
        self._load.burst(self._rate)
        ends = [
            TopicPartition(self._names.events, number, offset + 100)
            for number, offset in dict(self._load.delivered).items()
        ]

        def moved():
            group = ConsumerGroupTopicPartitions(self._names.worker_group, ends)
            try:
                (answer,) = finish(self._admin.alter_consumer_group_offsets([group]))
            except KafkaException:  # The group is not empty yet.
                return False
            return not any(partition.error for partition in answer.topic_partitions)

        wait_until(moved, "the group's offsets to move")
        self._start_worker()
        yield

    @contextmanager
    def restart_brokers(self):
        self._random.choice([self._kafka.stop, self._kafka.kill])()
        self._kafka.start()
        yield

    @contextmanager
    def lose_one_broker(self):
        node = self._random.randrange(3)
        self._kafka.kill(node)
        yield
        self._kafka.start(node)
        wait_until(self._replicas_in_step, "the broker to catch up")

    def _replicas_in_step(self):
        topics = self._admin.list_topics(timeout=30).topics.values()
        return all(len(p.isrs) == len(p.replicas) for t in topics for p in t.partitions.values())
