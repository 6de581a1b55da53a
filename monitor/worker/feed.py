"""One partition's input, between the fetch and the engine."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from aiokafka import TopicPartition

from monitor.kafka.marker import Position
from monitor.worker.fetching import Batch

UNPACK_RECORDS = 1024


class Feed:
    """Takes only the batch that starts where the last one ended, so none is skipped or doubled.

    The reader calls `unpack`, handles `records` from `index` on, and moves `index`.
    """

    def __init__(self, source: TopicPartition, start: Position, wake: Callable[[], None]) -> None:
        self.source = source
        self.topic_id = start.topic_id
        self.fetch_offset = start.offset
        self.stable_end = start.offset
        self.buffered_bytes = 0
        self.records: list[Any] = []
        self.index = 0
        # When there was last nothing more to read. None until that has happened once.
        self.caught_up_at: float | None = None
        # Why nothing will follow what is buffered.
        self.failure: Exception | None = None
        self._batches: deque[Batch] = deque()
        self._unpacked_to = start.offset
        self._wake = wake

    @property
    def position(self) -> Position:
        unread = self.index < len(self.records)
        offset = self.records[self.index].offset if unread else self._unpacked_to
        return Position(offset, self.topic_id)

    @property
    def pending(self) -> bool:
        return self.index < len(self.records) or bool(self._batches)

    def accept(self, batch: Batch) -> None:
        if batch.start != self.fetch_offset or self.failure:
            return
        self.stable_end = batch.stable_end
        if batch.end > batch.start:
            self.fetch_offset = batch.end
            self.buffered_bytes += batch.size
            self._batches.append(batch)
            self._wake()
        elif batch.end >= batch.stable_end and not self.pending:
            if self.caught_up_at is None:
                self._wake()
            self.caught_up_at = batch.fetched_at

    def fail(self, error: Exception) -> None:
        self.failure = error
        self._wake()

    def unpack(self) -> None:
        """Replace `records` if they are used up. There may turn out to be no more."""
        if self.index < len(self.records):
            return
        self.records, self.index = [], 0
        while self._batches and len(self.records) < UNPACK_RECORDS:
            batch = self._batches[0]
            self.records += batch.take(UNPACK_RECORDS - len(self.records))
            self._unpacked_to = batch.taken_to
            if self._unpacked_to >= batch.end:
                self.buffered_bytes -= self._batches.popleft().size
                if batch.end >= batch.stable_end:
                    self.caught_up_at = batch.fetched_at

    def caught_up_within(self, seconds: float) -> bool:
        return self.caught_up_at is not None and time.monotonic() - self.caught_up_at < seconds
