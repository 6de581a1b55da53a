"""Every override of Faust, and why. They touch private methods, so Faust is pinned exactly."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, cast

import faust
from aiokafka import TopicPartition, errors
from faust.app import base
from faust.tables.manager import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage

from monitor.worker.fetching import Batch
from monitor.worker.poller import Poller

COMMIT_TIMEOUT_SECONDS = 5
# A subclass would log under this module's name, and so at the product's level.
FAUST_LOG = logging.getLogger("faust")


class NoTables(TableManager):
    logger = FAUST_LOG

    async def on_start(self) -> None:
        # As Faust's, which first sleeps for a second so that tables can be declared.
        await self._update_channels()
        await self.recovery.start()


class BatchApp(faust.App):
    """An app whose messages are whole batches, and whose offsets are kept elsewhere."""

    logger = FAUST_LOG

    class BootStrategy(base.BootStrategy):
        # Outputs leave in each partition's own transactions.
        enable_kafka_producer = False

    def __init__(
        self,
        group: str,
        poller: Poller,
        offsets: Callable[[], dict[TopicPartition, int]],
        **options: Any,
    ) -> None:
        super().__init__(group, TableManager=NoTables, **options)
        self.poller = poller
        self.offsets = offsets
        cast(driver.Transport, self.transport).Consumer = BatchConsumer  # type: ignore[misc]

    def _create_directories(self) -> None:
        """Faust would leave an empty data folder in the working directory."""


class GroupThread(driver.AIOKafkaConsumerThread):
    """Keeps the membership of the group, and reads nothing."""

    logger = FAUST_LOG

    async def on_start(self) -> None:
        await super().on_start()
        # It would fetch from the group's offsets, aborted records included.
        await self._ensure_consumer()._fetcher.close()

    async def _commit(self, offsets: Mapping[TP, int]) -> bool:
        consumer = self._ensure_consumer()
        coordinator = consumer._coordinator
        # Fetching is how a member shows that it is alive. Without it, it would leave the group.
        with consumer._subscription.fetch_context():
            if coordinator._coordination_task.done():
                await self.consumer.app.crash(errors.KafkaError("The group's coordination ended"))
        # Faust would crash on a failed commit, and hang on one in an outage.
        with suppress(errors.KafkaError, TimeoutError):
            # After an error aiokafka stops rejoining until it is collected, which Faust never does.
            coordinator.check_errors()
            # A commit that waits behind a join is refused as stale. aiokafka then joins again, as
            # a new member, and the workers keep each other rebalancing.
            if consumer._subscription.reassignment_in_progress:
                return False
            ours = {tp: offsets[tp] for tp in consumer.assignment() if tp in offsets}
            if ours:
                await asyncio.wait_for(consumer.commit(ours), COMMIT_TIMEOUT_SECONDS)
            return True
        return False


class BatchConsumer(driver.Consumer):
    """Faust's cost is per message, so it gets one for each partition of a fetch."""

    app: BatchApp
    logger = FAUST_LOG

    def _new_consumer_thread(self) -> GroupThread:
        return GroupThread(self, loop=self.loop, beacon=self.beacon)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        return {TP(*batch.source): [batch] for batch in await self.app.poller.poll()}

    def _to_message(self, tp: TP, record: Batch) -> ConsumerMessage:
        # Always offset 0: Faust drops a message whose offset goes back, as it does after a claim.
        generation = self.app.consumer_generation_id
        message = (tp.topic, tp.partition, 0, 0.0, 0, None, None, cast(bytes, record), None, 0, 0)
        return ConsumerMessage(*message, tp, generation_id=generation)

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        """The group's offsets are for lag monitors. The worker never reads them."""
        return await self._commit(cast(dict[TP, int], self.app.offsets()))

    async def perform_seek(self) -> None:
        """Feeds start at the marker, so there is nothing to seek, and no race with the seek."""

    def highwater(self, tp: TP) -> int:
        """Only for Faust's monitor. The driver's raises if a rebalance has just taken `tp`."""
        return 0

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would log errors, because it sees no fetches."""
