"""Starting again: forgetting every case, and moving to another place in the input.

It is all one transaction, and needs no right to delete anything.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition

from model.errors import UserError
from model.events import SECOND
from monitor.config import Settings
from monitor.engine.alarms import clearing_messages
from monitor.engine.case import Status
from monitor.engine.journal import Restorer
from monitor.kafka import reset_mark
from monitor.kafka.clients import admin, consumer, is_embedded, producer
from monitor.kafka.marker import MARKER_KEY, Marker, Position
from monitor.kafka.reading import read_topic
from monitor.kafka.rights import OUTPUTS, Right
from monitor.kafka.survey import explaining_failures
from monitor.kafka.topics import Names, prepare, prepare_topics
from monitor.messages import encode

# Where to go on from. A number is a time of arrival, in microseconds.
Target = Literal["earliest", "latest"] | int
# Topic, partition, key and value.
Write = tuple[str, int, bytes, bytes | None]

# The most that a broker allows by default. Millions of tombstones take minutes.
TRANSACTION_MS = 900_000
# kafka-python's buffer has no limit of its own.
WRITES_AT_ONCE = 10_000


@dataclass(frozen=True)
class Plan:
    open_cases: int
    ended_cases: int
    alerts: int
    rows: int
    # An upper bound: commit markers and compaction leave gaps between offsets.
    messages_ahead: int
    input_offsets: dict[TopicPartition, int]
    writes: list[Write]


@dataclass(frozen=True)
class Holdings:
    """What the workers hold, as the writes that clear it."""

    ends: dict[TopicPartition, int]  # how far the topics were read
    open_cases: int
    ended_cases: int
    state: list[Write]
    rows: list[Write]
    alerts: list[Write]


class Reset:
    def __init__(self, settings: Settings, target: Target) -> None:
        if is_embedded(settings):
            raise UserError("The demo's broker cannot be reset. Start the demo again instead.")
        self._settings = settings
        self._target = target
        self.names = Names.of(settings)
        prepare(settings, [Right("topic", self.names.events, "Read")], create=False)
        self._partitions = prepare_topics(settings, "reset")
        self._held: Holdings | None = None

    def plan(self) -> Plan:
        """What a reset would do now. Nothing is changed."""
        with explaining_failures(self._settings):
            self._refuse_if_workers_run()
            return self._plan()

    def run(self, progress: Callable[[int, int], None]) -> None:
        with explaining_failures(self._settings):
            self._refuse_if_workers_run()
            # A dead worker's open transaction would hide what comes after it.
            for partition in range(1, self._partitions[self.names.events]):
                self._fencing_producer(partition).close()
            with self._fencing_producer(0) as writer:
                plan = self._plan()
                writer.begin_transaction()
                try:
                    self._write(writer, plan, progress)
                    self._refuse_if_workers_run()
                except UserError:
                    writer.abort_transaction()
                    raise
                writer.commit_transaction()

    def _refuse_if_workers_run(self) -> None:
        group = self.names.worker_group
        with admin(self._settings) as client:
            members = client.describe_groups([group])[group]["members"]
        if members:
            raise UserError(
                f"Workers are running: the group {group} has {len(members)}. Stop them all first. "
                "One that was killed counts for some seconds more."
            )

    def _fencing_producer(self, partition: int) -> KafkaProducer:
        writer = producer(
            self._settings,
            transactional_id=self.names.transactional_id(partition),
            transaction_timeout_ms=TRANSACTION_MS,
            linger_ms=1000,
            batch_size=256 * 1024,
        )
        writer.init_transactions()
        return writer

    def _write(
        self, writer: KafkaProducer, plan: Plan, progress: Callable[[int, int], None]
    ) -> None:
        for done, (topic, partition, key, value) in enumerate(plan.writes, 1):
            writer.send(topic, key=key, value=value, partition=partition)
            if done % WRITES_AT_ONCE == 0:
                writer.flush()
                progress(done, len(plan.writes))
        writer.flush()
        offsets = {place: OffsetAndMetadata(at) for place, at in plan.input_offsets.items()}
        writer.send_offsets_to_transaction(offsets, self.names.worker_group)

    def _plan(self) -> Plan:
        names = self.names
        cleared = [names.state, *filter(None, [names.open_cases])]
        with consumer(self._settings) as reader:
            ends = reader.end_offsets(self._places(names.events))
            offsets = self._input_offsets(reader, ends)
            written = reader.end_offsets([p for topic in cleared for p in self._places(topic)])
        # Reading is half the work, and seldom has anything changed since the preview.
        if self._held is None or self._held.ends != written:
            self._held = self._holdings(written)
        held = self._held
        return Plan(
            open_cases=held.open_cases,
            ended_cases=held.ended_cases,
            alerts=len(held.alerts),
            rows=len(held.rows),
            messages_ahead=sum(ends.values()) - sum(offsets.values()),
            input_offsets=offsets,
            writes=[*held.state, *held.rows, *held.alerts, *self._marks(offsets)],
        )

    def _holdings(self, ends: dict[TopicPartition, int]) -> Holdings:
        names = self.names
        restorers: dict[int, Restorer] = defaultdict(Restorer)
        state = self._tombstones(names.state, restorers)
        rows = self._tombstones(names.open_cases, None) if names.open_cases else []
        cases = [case for restorer in restorers.values() for case in restorer.cases.values()]
        now = int(time.time() * SECOND)
        alerts: list[Write] = [
            (names.alerts, home % self._partitions[names.alerts], c.case_id.encode(), encode(alert))
            for home, restorer in restorers.items()
            for c in restorer.cases.values()
            for alert in clearing_messages(c, "The monitor was reset.", now)
        ]
        open_cases = sum(case.status is Status.OPEN for case in cases)
        return Holdings(ends, open_cases, len(cases) - open_cases, state, rows, alerts)

    def _tombstones(self, topic: str, restorers: dict[int, Restorer] | None) -> list[Write]:
        """One for each key that the topic holds."""
        held: dict[tuple[int, bytes], None] = {}
        for record in read_topic(self._settings, topic):
            if record.key is None:
                continue
            if record.value is None:
                held.pop((record.partition, record.key), None)
            else:
                held[record.partition, record.key] = None
            if restorers is not None:
                # A reset is also the cure for state that cannot be read.
                with suppress(UserError, ValueError):
                    restorers[record.partition].add(record.key, record.value)
        return [(topic, partition, key, None) for partition, key in held]

    def _input_offsets(
        self, reader: KafkaConsumer, ends: dict[TopicPartition, int]
    ) -> dict[TopicPartition, int]:
        if self._target == "latest":
            return ends
        if self._target == "earliest":
            return dict(reader.beginning_offsets(list(ends)))
        found = reader.offsets_for_times(dict.fromkeys(ends, max(0, self._target // 1000)))
        return {place: at.offset if at else ends[place] for place, at in found.items()}

    def _marks(self, offsets: dict[TopicPartition, int]) -> Iterator[Write]:
        """For each partition the workers' marker, and the note for our other readers."""
        names = self.names
        outputs = [place for kind in OUTPUTS for place in self._places(names.topics[kind])]
        with consumer(self._settings, isolation_level="read_uncommitted") as reader:
            ends = reader.end_offsets([*outputs, *self._places(names.inbox)])
            firsts = reader.beginning_offsets(self._places(names.state))
        starts: dict[str, dict[int, int]] = defaultdict(dict)
        for place in outputs:
            starts[place.topic][place.partition] = ends[place]
        note = reset_mark.encode(reset_mark.ResetMark(datetime.now(UTC), starts))
        for (_, partition), offset in offsets.items():
            inbox = Position(ends[TopicPartition(names.inbox, partition)])
            first = firsts[TopicPartition(names.state, partition)]
            marker = Marker(len(offsets), Position(offset), inbox, state_first=first)
            yield names.state, partition, MARKER_KEY, marker.encode()
            yield names.state, partition, reset_mark.KEY, note

    def _places(self, topic: str) -> list[TopicPartition]:
        if topic not in self._partitions:
            raise UserError(f"Kafka does not grant {Right('topic', topic, 'Describe')}.")
        return [TopicPartition(topic, number) for number in range(self._partitions[topic])]
