"""Keeping every feed supplied, with one long poll at a time for each broker."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress

import structlog
from aiokafka import AIOKafkaClient, TopicPartition, errors

from monitor.worker.extent import differ, find_topic_id
from monitor.worker.feed import Feed
from monitor.worker.fetching import Batch, fetch, leader

log = structlog.get_logger(__name__)

BUFFER_BYTES = 32 * 1024 * 1024  # for all feeds together
FEED_BYTES = 1024 * 1024
# A poll cannot be called back, so it is short while a partition that it leaves out may soon be due.
SHORT_WAIT_MS = 25
RETRY_SECONDS = 0.1
DELIVERY_SECONDS = 0.25
TOPIC_CHECK_SECONDS = 2


class Poller:
    """Faust calls `poll` and its agent calls `deliver`. What Faust drops is fetched again."""

    def __init__(self, client: AIOKafkaClient, wait_ms: int) -> None:
        self._client = client
        self._wait_ms = wait_ms
        # None stands for a partition that is being claimed.
        self.feeds: dict[TopicPartition, Feed | None] = {}
        self._polls: dict[int, asyncio.Task[list[Batch]]] = {}
        self._topics_checked_at: dict[int, float] = {}
        self._refreshed_at = 0.0
        self._troubled: set[int] = set()
        self._undelivered: set[TopicPartition] = set()
        self._delivered = asyncio.Event()

    async def poll(self) -> list[Batch]:
        await self._wait_for_deliveries()
        brokers = self._start_polls()
        if not self._polls:
            await asyncio.sleep(SHORT_WAIT_MS / 1000)
            return []
        # With several brokers, one that has no poll now may need one before another answers.
        timeout = SHORT_WAIT_MS / 1000 if len(self._polls) < brokers else None
        await asyncio.wait(
            self._polls.values(), timeout=timeout, return_when=asyncio.FIRST_COMPLETED
        )
        answered = [node for node, poll in self._polls.items() if poll.done()]
        batches = [batch for node in answered for batch in self._polls.pop(node).result()]
        self._undelivered = {batch.source for batch in batches}
        return batches

    def deliver(self, batch: Batch) -> None:
        if feed := self.feeds.get(batch.source):
            feed.accept(batch)
        self._undelivered.discard(batch.source)
        if not self._undelivered:
            self._delivered.set()

    async def aclose(self) -> None:
        for poll in self._polls.values():
            poll.cancel()
        await self._client.close()

    async def _wait_for_deliveries(self) -> None:
        if self._undelivered:
            self._delivered.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(DELIVERY_SECONDS):
                    await self._delivered.wait()

    def _start_polls(self) -> int:
        """Returns the number of brokers that lead a feed."""
        size = min(FEED_BYTES, BUFFER_BYTES // max(1, len(self.feeds)))
        hungry: dict[int, list[Feed]] = defaultdict(list)
        held_back: set[int | None] = set()
        for source, feed in self.feeds.items():
            node = leader(self._client, source)
            if node is not None and feed and feed.buffered_bytes < size and not feed.failure:
                hungry[node].append(feed)
            else:
                held_back.add(node)
        if None in held_back:
            self._refresh_leaders()
        for node in hungry.keys() - self._polls.keys():
            short = bool(held_back & {node, None})
            wait_ms = min(self._wait_ms, SHORT_WAIT_MS) if short else self._wait_ms
            self._polls[node] = asyncio.create_task(self._poll(node, hungry[node], size, wait_ms))
        return len(held_back | hungry.keys())

    def _refresh_leaders(self) -> None:
        if (now := time.monotonic()) > self._refreshed_at + RETRY_SECONDS:
            self._refreshed_at = now
            self._client.force_metadata_update()

    async def _poll(self, node: int, feeds: list[Feed], size: int, wait_ms: int) -> list[Batch]:
        by_source = {feed.source: feed for feed in feeds}
        try:
            await self._check_topics(node)
            offsets = {feed.source: feed.fetch_offset for feed in feeds}
            answers = await fetch(self._client, node, offsets, size, wait_ms)
        except errors.KafkaError as error:
            answers = {feeds[0].source: error}
        batches, trouble = [], None
        for source, answer in answers.items():
            if isinstance(answer, errors.OffsetOutOfRangeError):
                by_source[source].fail(answer)
            elif not isinstance(answer, Batch):
                trouble = answer
            elif answer.end > answer.start:
                batches.append(answer)
            else:
                by_source[source].accept(answer)
        if trouble:
            if node not in self._troubled:
                log.warning("Cannot fetch input; trying again", broker=node, error=repr(trouble))
            self._troubled.add(node)
            self._topics_checked_at.pop(node, None)
            self._refresh_leaders()
            await asyncio.sleep(RETRY_SECONDS)
        else:
            self._troubled.discard(node)
        return batches

    async def _check_topics(self, node: int) -> None:
        """A recreated topic that has already grown past our offset gives no error of its own."""
        if time.monotonic() < self._topics_checked_at.get(node, 0) + TOPIC_CHECK_SECONDS:
            return
        topics = {source.topic for source in self.feeds}
        ids = {topic: await find_topic_id(self._client, node, topic) for topic in topics}
        for feed in filter(None, self.feeds.values()):
            if differ(feed.topic_id, ids.get(feed.source.topic)):
                feed.fail(errors.UnknownTopicOrPartitionError(feed.source))
        self._topics_checked_at[node] = time.monotonic()
