"""What the trainer reads from Kafka. It keeps nothing else, so a restart only reads it again."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from datetime import datetime

import msgspec
from kafka import KafkaConsumer
from kafka.consumer.fetcher import ConsumerRecord

from model.event_message import BadEvent
from model.events import Trace
from monitor.config import Settings
from monitor.engine.traces import TraceAssembler, stored_cases
from monitor.kafka import reset_mark
from monitor.kafka.clients import consumer
from monitor.kafka.consumer import Offsets
from monitor.kafka.reading import assign_all, read_topic, read_until
from monitor.kafka.reset_mark import ResetMark
from monitor.kafka.topics import Names
from monitor.mapping import event_reader
from monitor.trainer.window import Window

POLL_RECORDS = 5000
# Commit markers, repeats and cases that are not learnt from take offsets too.
OFFSETS_PER_CASE = 8
PREDICTION_OFFSETS = 2_000_000
REPORT_OFFSETS = 200_000
INPUT_SLICE = 50_000


class WasReset(Exception):
    """`aston reset` has run since the trainer began to read."""


def look_back(reader: KafkaConsumer, settings: Settings, mark: ResetMark | None) -> bool:
    """Put the reader on recent cases and predictions. Returns whether no case lies further back."""
    names = Names.of(settings)
    partitions = assign_all(reader, names.cases, names.predictions)
    firsts, ends = reader.beginning_offsets(partitions), reader.end_offsets(partitions)
    spans = {
        names.cases: OFFSETS_PER_CASE * settings.trainer.window,
        names.predictions: PREDICTION_OFFSETS,
    }
    whole = True
    for topic, span in spans.items():
        own = [partition for partition in partitions if partition.topic == topic]
        for partition in own:
            origin = mark.start(topic, partition.partition) if mark else 0
            start = max(origin, firsts[partition], ends[partition] - math.ceil(span / len(own)))
            reader.seek(partition, min(start, ends[partition]))
            whole &= topic != names.cases or start == origin
    return whole


def news(reader: KafkaConsumer) -> Iterator[ConsumerRecord]:
    reader.resume(*reader.assignment())  # a round that failed midway leaves some paused
    return read_until(reader, reader.end_offsets(list(reader.assignment())))


def state_ends(settings: Settings) -> Offsets:
    with consumer(settings) as reader:
        return dict(reader.end_offsets(assign_all(reader, Names.of(settings).state)))


def last_reset(settings: Settings) -> ResetMark | None:
    """Every partition has the mark, so one is enough."""
    with closing(_state_partitions(settings, state_ends(settings))) as partitions:
        return reset_mark.last_reset(next(partitions))


def open_cases(settings: Settings, ends: Offsets, mark: ResetMark | None) -> Iterator[Trace]:
    """The workers' open cases, with one partition in memory at a time.

    Backfilled ones are left out: they are the survivors of a time whose quick cases were never
    seen, so they would teach that cases last longer than they do.
    """
    for records in _state_partitions(settings, ends):
        marks: list[ConsumerRecord] = []
        cases = stored_cases(_keys_and_values(records, marks))
        if (found := reset_mark.last_reset(marks)) and found != mark:
            raise WasReset
        yield from (
            Trace(case.case_id, case.events, finished=False)
            for case in cases
            if case.unmatched is None
        )


def _keys_and_values(
    records: Iterator[ConsumerRecord], marks: list[ConsumerRecord]
) -> Iterator[tuple[bytes, bytes | None]]:
    for record in records:
        if record.key == reset_mark.KEY:
            marks.append(record)
        yield record.key or b"", record.value


def _state_partitions(settings: Settings, ends: Offsets) -> Generator[Iterator[ConsumerRecord]]:
    with consumer(settings, max_poll_records=POLL_RECORDS) as reader:
        reader.assign(list(ends))
        for partition, end in sorted(ends.items()):
            yield read_until(reader, {partition: end})


class _Report(msgspec.Struct):
    type: str
    time: datetime
    began: datetime | None = None


def report_times(settings: Settings) -> dict[str, float]:
    """For each type of report, the time of the latest. A decision dates from its training."""
    times: dict[str, float] = {}
    for record in read_topic(settings, Names.of(settings).models, last=REPORT_OFFSETS):
        with suppress(ValueError):
            report = msgspec.json.decode(record.value or b"", type=_Report)
            moment = (report.began or report.time).timestamp()
            times[report.type] = max(moment, times.get(report.type, 0))
    return times


class InputCases:
    """Cases put together from the input topic. With no model, the workers publish none."""

    def __init__(self, reader: KafkaConsumer, settings: Settings) -> None:
        self.window = Window(settings.trainer.window)
        self.assembler = TraceAssembler(settings)
        self._reader = reader
        self._read = event_reader(settings)
        self._partitions = assign_all(reader, Names.of(settings).events)

    def catch_up(self) -> Iterator[None]:
        """Yields after each slice. A case's events may lie in several partitions, so each slice
        takes the same share of all, and is put in the order of sending."""
        ends = self._reader.end_offsets(self._partitions)
        starts = {**ends, **{p: self._reader.position(p) for p in self._partitions}}
        slices = math.ceil(sum(ends[p] - starts[p] for p in ends) / INPUT_SLICE)
        for number in range(1, slices + 1):
            stops = {p: starts[p] + (ends[p] - starts[p]) * number // slices for p in ends}
            for record in sorted(read_until(self._reader, stops), key=self._order):
                if trace := self.assembler.add(record.value):
                    self.window.add(trace, None, record.timestamp / 1000)
            yield

    def _order(self, record: ConsumerRecord) -> tuple[int, int]:
        """Kafka's clock counts milliseconds. Within one, the events' own times decide."""
        with suppress(BadEvent):
            if (incoming := self._read(record.value)) and (event := incoming[1]):
                return record.timestamp, event.time
        return record.timestamp, 0
