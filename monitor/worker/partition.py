"""The task that answers one partition: claim it, then one transaction after another."""

import asyncio
import random
import time

import structlog
from aiokafka import TopicPartition, errors
from msgspec.structs import replace

from model.errors import UserError
from monitor.engine import Outputs, Shard
from monitor.kafka.marker import MARKER_KEY, Marker
from monitor.kafka.partitioning import home_partition
from monitor.worker.claim import claim
from monitor.worker.context import Context
from monitor.worker.feed import Feed
from monitor.worker.starts import find_starts
from monitor.worker.turns import let_traffic_pass
from monitor.worker.writer import Writer

log = structlog.get_logger(__name__)

# The engine's time in one transaction. Less wastes CPU on commits; more makes others wait.
# Where commits are slow a turn is as long as the last one, or waiting would be most of the time.
TURN_SECONDS, LONGEST_TURN_SECONDS = 0.025, 0.25
# Time acts on cases only while we know that no event of theirs is waiting.
FRESH_SECONDS = 2
# Under the 1 MiB that a topic takes by default, and less if it refuses. Larger records go alone.
BATCH_BYTES, SMALLEST_BATCH_BYTES = 512 * 1024, 8 * 1024
MAX_RETRY_SECONDS = 3
# After this many failures in a row, reading the state again no longer counts as progress.
HOPELESS_FAILURES = 3


class Partition:
    def __init__(self, context: Context, number: int) -> None:
        self.number = number
        self.sources = [
            TopicPartition(topic, number) for topic in (context.names.events, context.names.inbox)
        ]
        self.committed: Marker | None = None
        self.feeds: tuple[Feed, ...] = ()  # none while the partition is being claimed
        self.progress_at = time.monotonic()
        self._context = context
        self._woken = asyncio.Event()
        self._tick_due = False
        self._stopping = False
        self._failures = 0
        self._batch_bytes = BATCH_BYTES
        self._turn_seconds = TURN_SECONDS

    @property
    def offsets(self) -> dict[TopicPartition, int]:
        """How far each input is answered."""
        if (marker := self.committed) is None:
            return {}
        return dict(zip(self.sources, (marker.events.offset, marker.inbox.offset), strict=True))

    @property
    def lag(self) -> int:
        return sum(max(0, feed.stable_end - self.offsets[feed.source]) for feed in self.feeds)

    def tick(self) -> None:
        self._tick_due = True
        self._woken.set()

    def stop(self) -> None:
        """Let `run` return after the transaction in hand."""
        self._stopping = True
        self._woken.set()

    async def run(self) -> None:
        """After any failure the memory may be ahead of Kafka, so it is thrown away and reread."""
        while not self._stopping:
            await self._context.settled.wait()
            try:
                await self._claim_and_serve()
            except UserError:
                raise
            except Exception as error:
                self._report(error)
                # Random, so that a former owner and the new one do not fence each other for ever.
                await asyncio.sleep(random.uniform(0.1, min(self._failures / 2, MAX_RETRY_SECONDS)))

    def _report(self, error: Exception) -> None:
        self._failures += 1
        self._context.meters.failures.inc()
        if isinstance(error, errors.MessageSizeTooLargeError):
            self._batch_bytes = max(self._batch_bytes // 4, SMALLEST_BATCH_BYTES)
        if self._failures.bit_count() > 1:  # In an outage, ever more rarely.
            return
        expected = isinstance(error, errors.KafkaError | OSError)
        log.warning(
            "Claiming the partition again after a failure; nothing is lost",
            partition=self.number,
            error=repr(error),
            failures=self._failures,
            exc_info=not expected,
        )

    async def _claim_and_serve(self) -> None:
        context, began = self._context, time.monotonic()
        feeds = context.poller.feeds
        writer = Writer(context.settings, context.names, self.number, self._batch_bytes)
        shard = context.engine.open_shard(self.number, context.partitions, home_partition)
        feeds.update(dict.fromkeys(self.sources))
        try:
            marker = await claim(context, writer, shard, self.number, self._restoring)
            start = await find_starts(context, writer.client, self.number, marker)
            if start != marker:
                await writer.commit(Outputs(), (MARKER_KEY, start.encode()))
            events = Feed(self.sources[0], start.events, self._woken.set)
            inbox = Feed(self.sources[1], start.inbox, self._woken.set)
            feeds.update({events.source: events, inbox.source: inbox})
            self.committed, self.feeds = start, (events, inbox)
            seconds = round(time.monotonic() - began, 2)
            log.info("Serving", partition=self.number, offset=start.events.offset, seconds=seconds)
            await self._serve(writer, shard, events, inbox)
        finally:
            self.feeds = ()
            for source in self.sources:
                del feeds[source]
            context.engine.close_shard(shard)
            await writer.close()

    def _restoring(self) -> None:
        if self._failures < HOPELESS_FAILURES:
            self.progress_at = time.monotonic()

    async def _serve(self, writer: Writer, shard: Shard, events: Feed, inbox: Feed) -> None:
        while not self._stopping:
            if self._has_work(events, inbox):
                await self._step(writer, shard, events, inbox)
            elif failure := events.failure or inbox.failure:
                raise failure
            else:
                self._woken.clear()
                await self._woken.wait()

    def _has_work(self, events: Feed, inbox: Feed) -> bool:
        return _next_feed(events, inbox) is not None or self._may_tick(events, inbox)

    def _may_tick(self, *feeds: Feed) -> bool:
        return self._tick_due and all(feed.caught_up_within(FRESH_SECONDS) for feed in feeds)

    async def _step(self, writer: Writer, shard: Shard, events: Feed, inbox: Feed) -> None:
        out = Outputs()
        async with self._context.turn:
            oldest = await self._work(shard, events, inbox, out)
        assert self.committed
        marker = replace(self.committed, events=events.position, inbox=inbox.position)
        if marker != self.committed or _has_records(out):
            began = time.monotonic()
            await writer.commit(out, (MARKER_KEY, marker.encode()))
            took = time.monotonic() - began
            self._turn_seconds = min(max(TURN_SECONDS, took), LONGEST_TURN_SECONDS)
            self.committed = marker
            self._context.meters.committed(len(out.predictions), oldest)
        self._failures = 0
        self.progress_at = time.monotonic()

    async def _work(self, shard: Shard, events: Feed, inbox: Feed, out: Outputs) -> int | None:
        """One turn at the engine. Returns the Kafka timestamp of its first input event."""
        deadline, oldest = time.monotonic() + self._turn_seconds, None
        while True:
            if feed := _next_feed(events, inbox):
                feed.unpack()
                if feed.records:
                    if oldest is None and feed is events:
                        oldest = feed.records[feed.index].timestamp
                    feed.index = shard.process(
                        feed.records, feed.index, time.time(), out, inbox=feed is inbox
                    )
            if self._may_tick(events, inbox) and not _next_feed(events, inbox):
                self._tick_due = shard.tick(time.time(), out)
            if not self._has_work(events, inbox) or time.monotonic() > deadline:
                return oldest
            await let_traffic_pass()


def _next_feed(events: Feed, inbox: Feed) -> Feed | None:
    """The inbox goes first: it holds events that came earlier, and the history of backfills."""
    if inbox.pending:
        return inbox
    return events if events.pending and inbox.caught_up_at is not None else None


def _has_records(out: Outputs) -> bool:
    return bool(out.state or out.alerts or out.cases or out.open_cases or out.predictions)
