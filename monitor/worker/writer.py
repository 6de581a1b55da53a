"""The transactions of one partition."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from aiokafka import AIOKafkaProducer, TopicPartition

from monitor.config import Settings
from monitor.engine import Outputs
from monitor.kafka.clients import connection_options
from monitor.kafka.names import Names
from monitor.worker.aiokafka_fixes import abandon, fill_batch

Record = tuple[bytes | None, bytes | None]
REQUEST_TIMEOUT_MS = 10_000
TRANSACTION_TIMEOUT_MS = 20_000
# aiokafka retries for ever.
GIVE_UP_SECONDS = 40


class Writer:
    """Starting it fences the partition's previous writer, and aborts what that left open.

    After any error it is of no further use, and whether its last transaction counts is unknown.
    """

    def __init__(self, settings: Settings, names: Names, partition: int, batch_bytes: int) -> None:
        self._names = names
        self._partition = partition
        self._producer = AIOKafkaProducer(
            **connection_options(settings),
            transactional_id=names.transactional_id(partition),
            transaction_timeout_ms=TRANSACTION_TIMEOUT_MS,
            request_timeout_ms=REQUEST_TIMEOUT_MS,
            max_batch_size=batch_bytes,
        )
        self.client = self._producer.client

    async def start(self) -> None:
        names = self._names
        topics = [names.events, names.inbox, names.state, *self._outputs(Outputs())]
        async with asyncio.timeout(GIVE_UP_SECONDS):
            await self._producer.start()
            await self.client.set_topics(topics)

    async def close(self) -> None:
        await abandon(self._producer)

    async def commit(self, out: Outputs, own: Record) -> int:
        """Writes `out`, and `own` last in the state. Returns an offset in that last state batch."""
        state = TopicPartition(self._names.state, self._partition)
        async with asyncio.timeout(GIVE_UP_SECONDS):
            records = await self._route(out) | {state: [*out.state, own]}
            await self._producer.begin_transaction()
            offsets = await self._send(records)
            # Only now: aiokafka would commit a transaction of which a batch has failed.
            await self._producer.commit_transaction()
        return offsets[state]

    def _outputs(self, out: Outputs) -> dict[str, Sequence[Record]]:
        names = self._names
        return {
            names.predictions: out.predictions,
            names.rejected: out.rejected,
            names.cases: out.cases,
            names.alerts: out.alerts,
            **({names.open_cases: out.open_cases} if names.open_cases else {}),
        }

    async def _route(self, out: Outputs) -> dict[TopicPartition, Sequence[Record]]:
        forwarded: dict[TopicPartition, list[Record]] = defaultdict(list)
        for home, key, value in out.forwarded:
            forwarded[TopicPartition(self._names.inbox, home)].append((key, value))
        routes: dict[TopicPartition, Sequence[Record]] = dict(forwarded)
        for topic, records in self._outputs(out).items():
            if records:
                count = len(await self._producer.partitions_for(topic))
                routes[TopicPartition(topic, self._partition % count)] = records
        return routes

    async def _send(
        self, records: dict[TopicPartition, Sequence[Record]]
    ) -> dict[TopicPartition, int]:
        """In rounds of one batch for each partition, which share their requests."""
        now = int(time.time() * 1000)
        unsent, offsets = dict.fromkeys(records, 0), {}
        while unsent:
            sending: list[Any] = []
            for target, start in list(unsent.items()):
                batch = self._producer.create_batch()
                unsent[target] = fill_batch(batch, records[target], start, now)
                if unsent[target] == len(records[target]):
                    del unsent[target]
                sending.append(
                    await self._producer.send_batch(batch, target.topic, partition=target.partition)
                )
            for stored in await asyncio.gather(*sending):
                offsets[stored.topic_partition] = stored.offset
        return offsets
