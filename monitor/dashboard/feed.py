"""Reading the topics, in a thread of its own: first all that they hold, then what comes."""

import heapq
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any

import msgspec
from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError

from model.errors import UserError
from monitor.config import Settings
from monitor.dashboard.board import OUTPUTS, Board, Record
from monitor.engine.journal import Entry, Kind, decode_versioned
from monitor.engine.traces import stored_cases
from monitor.kafka import reset_mark
from monitor.kafka.clients import consumer
from monitor.kafka.consumer import Offsets
from monitor.kafka.reading import assign_all, read_until
from monitor.kafka.topics import Names

BATCH = 2000
FETCH_WAIT_MS = 50
# An idle reader would ask the broker twenty times a second, and keep a twentieth of a core busy.
IDLE_SECONDS = 0.15
POSITIONS_SECONDS = 1
REASSIGN_SECONDS = 10

# Has the event loop take the steps of a lazy iterator, and returns when it is done.
Hand = Callable[[Iterator[None]], None]

_entries = msgspec.json.Decoder(Entry)


class Feed:
    def __init__(self, settings: Settings, board: Board, hand: Hand, stop: threading.Event) -> None:
        self.positions: Offsets = {}
        self._settings, self._board, self._hand, self._stop = settings, board, hand, stop
        self._names = Names.of(settings)
        self._kinds = {getattr(self._names, kind): kind for kind in OUTPUTS}
        self._mark: reset_mark.ResetMark | None = None
        self._shifts: dict[int, int] = {}
        self._done = self._total = 0  # offsets to load

    def run(self) -> None:
        options = {"max_poll_records": BATCH, "fetch_max_wait_ms": FETCH_WAIT_MS}
        try:
            with consumer(self._settings, **options) as reader:
                self._load(reader)
                self._follow(reader)
        except KafkaError as error:  # the client itself outwaits an outage
            raise UserError(f"The dashboard cannot read its topics: {error}") from None

    def _load(self, reader: KafkaConsumer) -> None:
        partitions = assign_all(reader, *self._kinds, self._names.state)
        outputs = [each for each in partitions if each.topic in self._kinds]
        # The state is read to a later point, so no case that it holds open has ended by these.
        ends = reader.end_offsets(outputs)
        state_ends = reader.end_offsets(list(set(partitions) - set(outputs)))
        starts = reader.beginning_offsets(partitions)
        self._total = sum(end - starts[each] for each, end in (ends | state_ends).items())
        stored = []
        for partition, end in state_ends.items():
            stored += stored_cases(self._state(read_until(reader, {partition: end})))
        for partition in outputs if self._mark else ():
            reader.seek(partition, max(starts[partition], self._start(*partition)))
        for batch in self._counted(in_time_order(reader, ends)):
            self._take(batch)
        self._hand(map(self._board.take_stored, stored))
        self._hand(self._board.go_live())

    def _follow(self, reader: KafkaConsumer) -> None:
        assigned = placed = time.monotonic()
        while not self._stop.is_set():
            fetched = reader.poll(timeout_ms=FETCH_WAIT_MS)
            for partition, records in fetched.items():
                if partition.topic == self._names.state and self._read_state(records):
                    self._hand(map(Board.start_afresh, [self._board]))
            if fetched:
                self._note(shifts=dict(self._shifts))
                self._take(heapq.merge(*fetched.values(), key=attrgetter("timestamp")))
            else:
                self._stop.wait(IDLE_SECONDS)
            if time.monotonic() - placed > POSITIONS_SECONDS:
                self.positions = {p: reader.position(p, 0) or 0 for p in reader.assignment()}
                placed = time.monotonic()
            if time.monotonic() - assigned > REASSIGN_SECONDS:
                assign_all(reader, *self._kinds, self._names.state)  # partitions may be added
                assigned = time.monotonic()

    def _take(self, records: Iterable[ConsumerRecord]) -> None:
        outputs = [
            Record(kind, record.value or b"", record.timestamp / 1000)
            for record in records
            if (kind := self._kinds.get(record.topic))
            and record.offset >= self._start(record.topic, record.partition)
        ]
        self._hand(map(self._board.take, outputs))

    def _start(self, topic: str, partition: int) -> int:
        return self._mark.start(topic, partition) if self._mark else 0

    def _state(self, records: Iterator[ConsumerRecord]) -> Iterator[tuple[bytes, bytes | None]]:
        for batch in self._counted(records):
            self._read_state(batch)
            yield from ((record.key or b"", record.value) for record in batch)

    def _read_state(self, records: list[ConsumerRecord]) -> bool:
        """Note one partition's clock. Returns whether the monitor has been reset."""
        mark = reset_mark.last_reset(records)
        is_reset = mark is not None and (self._mark is None or mark.time > self._mark.time)
        if is_reset:
            self._mark, self._shifts = mark, {}
        shifts = (_shift(each) for each in reversed(records))
        if (shift := next((each for each in shifts if each is not None), None)) is not None:
            self._shifts[records[0].partition] = shift
        return is_reset

    def _counted(self, records: Iterator[ConsumerRecord]) -> Iterator[list[ConsumerRecord]]:
        while batch := list(islice(records, BATCH)):
            yield batch
            self._done += len(batch)
            self._note(progress=min(self._done / self._total, 0.99), shifts=dict(self._shifts))

    def _note(self, **changes: Any) -> None:
        self._hand(map(self._board.note, [changes]))


def _shift(record: ConsumerRecord) -> int | None:
    """If this record of the state tells of an event's arrival, how far its time was from then."""
    if not (record.value and record.key and record.key.startswith(b"e")):
        return None
    entry = decode_versioned(_entries, record.value)
    return entry.shift if entry.kind in (Kind.ARRIVED, Kind.REUSED) else None


def in_time_order(reader: KafkaConsumer, ends: Offsets) -> Iterator[ConsumerRecord]:
    """The records up to these offsets, merged as their records were published.

    Read one by one, a week of ends would come long before or after the predictions they follow.
    """

    def records(partition: TopicPartition) -> Iterator[ConsumerRecord]:
        while (reader.position(partition, 1000) or 0) < ends[partition]:
            reader.resume(partition)
            fetched = reader.poll(timeout_ms=FETCH_WAIT_MS)
            reader.pause(partition)
            yield from fetched.get(partition, ())

    reader.pause(*reader.assignment())
    yield from heapq.merge(*map(records, ends), key=attrgetter("timestamp"))
    reader.resume(*reader.assignment())
