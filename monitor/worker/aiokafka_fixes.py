"""Everything that reaches into aiokafka's private parts, and why."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.consumer.fetcher import READ_COMMITTED, PartitionRecords
from aiokafka.producer import sender
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords, _MemoryRecordsPy

from monitor.kafka.header_names import forgiving

__all__ = ["READ_COMMITTED", "CommittedRecords", "abandon", "fill_batch"]

# The pause when a transaction starts before the last one's markers are written. At the default of
# 20 ms it is most of the latency.
sender.BACKOFF_OVERRIDE = 0.002


class _ForgivingBatch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _read_msg = forgiving(_DefaultRecordBatchPy._read_msg)


class _ForgivingBatches(_MemoryRecordsPy):  # type: ignore[misc]
    """The batches from the one that holds `start` on, for the slower decoder in Python."""

    def __init__(self, data: bytes, start: int) -> None:
        super().__init__(data)
        while _ForgivingBatch(self._next_slice).next_offset <= start:
            self._cache_next()

    def next_batch(self) -> _ForgivingBatch:
        batch = _ForgivingBatch(self._next_slice)
        self._cache_next()
        return batch


class CommittedRecords(PartitionRecords):  # type: ignore[misc]
    """The records of a fetch, without aborted ones and commit markers."""

    def __init__(
        self, source: TopicPartition, data: bytes, aborted: list[tuple[int, int]], start: int
    ) -> None:
        packed = MemoryRecords(data)
        super().__init__(source, packed, aborted, start, None, None, True, READ_COMMITTED)
        self.unpacked, self._data = self._records_iterator, data

    def _unpack_records(self) -> Iterator[Any]:
        try:
            yield from super()._unpack_records()
        except UnicodeDecodeError:  # in a header's name
            self._records = _ForgivingBatches(self._data, self.next_fetch_offset)
            yield from super()._unpack_records()

    def _consumer_record(self, source: TopicPartition, record: Any) -> Any:
        # The compiled record has all that the engine reads. Copying it costs more than the rest.
        return record

    def _contains_abort_marker(self, batch: Any) -> bool:
        # Compaction leaves empty control batches, on which aiokafka raises for ever.
        record = next(batch, None)
        return record is not None and ControlRecord.parse(record.key) == ABORT_MARKER


def fill_batch(batch: Any, records: Sequence[Any], start: int, timestamp: int) -> int:
    """Appends (key, value) pairs from `start` on until the batch is full. Returns the next index.

    The public `append` wraps the compiled one in two Python calls, which triples its cost.
    """
    append = batch._builder.append
    no_headers: list[Any] = []
    count = 0
    for index in range(start, len(records)):
        key, value = records[index]
        if append(count, timestamp, key, value, no_headers) is None:
            break
        count += 1
    batch._relative_offset = count
    return start + count


async def abandon(producer: AIOKafkaProducer) -> None:
    """Close without flushing. `stop` waits for pending batches, in an outage for ever."""
    producer._closed = True
    sending = producer._sender.sender_task
    # The first cancellation only makes the sender wait for its requests.
    while sending and sending.cancel():
        await asyncio.wait([sending], timeout=0.05)
    await producer.client.close()
