"""kafka-python's consumer, mended for partitions that have no leader for a moment.

Asked for several offsets, the library leaves such a partition out: that is a bare KeyError, or for
a time the answer "no such record". Asked for that partition alone, it waits for the new leader.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.record.default_records import DefaultRecordBatch

from monitor.kafka.header_names import forgiving

DefaultRecordBatch._read_msg = forgiving(DefaultRecordBatch._read_msg)

Offsets = dict[TopicPartition, int]
Partitions = Collection[TopicPartition]


class Consumer(KafkaConsumer):  # type: ignore[misc]
    def beginning_offsets(self, partitions: Partitions, timeout_ms: int | None = None) -> Offsets:
        return _of_all(super().beginning_offsets, partitions, timeout_ms)

    def end_offsets(self, partitions: Partitions, timeout_ms: int | None = None) -> Offsets:
        return _of_all(super().end_offsets, partitions, timeout_ms)

    def offsets_for_times(
        self, timestamps: Mapping[TopicPartition, int], timeout_ms: int | None = None
    ) -> dict[TopicPartition, Any]:
        ask = super().offsets_for_times
        return {each: ask({each: time}, timeout_ms)[each] for each, time in timestamps.items()}


def _of_all(ask: Callable[..., Offsets], partitions: Partitions, timeout_ms: int | None) -> Offsets:
    try:
        return ask(partitions, timeout_ms)
    except KeyError:
        return {each: ask([each], timeout_ms)[each] for each in partitions}
