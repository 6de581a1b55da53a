"""The partitions that the group has given to this worker."""

import asyncio
import time
from collections.abc import Callable, Iterable

import structlog
from aiokafka import TopicPartition

from model.errors import UserError
from monitor.worker.context import Context
from monitor.worker.partition import Partition

log = structlog.get_logger(__name__)


class Assignment:
    """A partition that stays with us through a rebalance keeps its state and its producer."""

    def __init__(self, context: Context, fail: Callable[[BaseException], None]) -> None:
        self.context = context
        self._fail = fail
        self._partitions: dict[int, Partition] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._settled_at = time.monotonic()

    def revoke(self) -> None:
        self.context.settled.clear()

    async def assign(self, assigned: Iterable[TopicPartition]) -> None:
        events, count = self.context.names.events, self.context.partitions
        numbers = {source.partition for source in assigned if source.topic == events}
        if max(numbers, default=0) >= count:
            grown = f"{events} has grown beyond the {count} partitions that hold its cases."
            self._fail(UserError(f"{grown} Start the worker again to see what to do."))
            return
        await self._cancel(self._tasks.keys() - numbers)
        for number in numbers - self._tasks.keys():
            partition = self._partitions[number] = Partition(self.context, number)
            task = self._tasks[number] = asyncio.create_task(partition.run())
            task.add_done_callback(self._ended)
        self.context.settled.set()
        log.info("Partitions assigned", partitions=sorted(numbers))

    def tick(self) -> None:
        if self.context.settled.is_set():
            self._settled_at = time.monotonic()
        for partition in self._partitions.values():
            partition.tick()

    async def finish(self, seconds: float) -> None:
        """Give open transactions this long: they hold readers back until the next claim."""
        for partition in self._partitions.values():
            partition.stop()
        if serving := [self._tasks[n] for n, each in self._partitions.items() if each.feeds]:
            await asyncio.wait(serving, timeout=seconds)
        for task in self._tasks.values():
            task.cancel()

    async def _cancel(self, numbers: set[int]) -> None:
        """Safe at any moment, because the next owner's claim aborts what is left open."""
        tasks = [self._tasks.pop(number) for number in numbers]
        for number, task in zip(numbers, tasks, strict=True):
            self._partitions.pop(number).stop()
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)

    def _ended(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def offsets(self) -> dict[TopicPartition, int]:
        return {source: at for p in self._partitions.values() for source, at in p.offsets.items()}

    # The rest is called from the probes' thread, so it copies what it iterates over.

    def lags(self) -> dict[int, int]:
        return {p.number: p.lag for p in list(self._partitions.values()) if p.feeds}

    def trouble(self) -> str | None:
        limit = self.context.settings.worker.stalled_after
        since = time.monotonic() - limit
        if self._settled_at < since:
            return f"not a working member of its group for {limit:g} s"
        stalled = [p.number for p in list(self._partitions.values()) if p.progress_at < since]
        return f"no progress for {limit:g} s on partitions {sorted(stalled)}" if stalled else None

    def unready(self) -> str | None:
        if not self.context.settled.is_set():
            return "joining its group"
        claiming = [p.number for p in list(self._partitions.values()) if not p.feeds]
        return f"claiming partitions {sorted(claiming)}" if claiming else None
