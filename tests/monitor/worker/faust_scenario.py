"""Puts the overridden Faust through its paces, and prints the name of each check that holds.

A process of its own, because Faust's thread is not sure to end.
"""

import asyncio
import logging
import os
import time
from pathlib import Path
from types import SimpleNamespace

from aiokafka import TopicPartition, errors
from faust.tables.manager import TableManager
from faust.types import TP

from monitor.config import load_settings
from monitor.kafka.topics import Names
from monitor.worker.app import build_app
from tests.processes import PATIENCE

CHECKS = []


def check(method):
    CHECKS.append(method.__name__)
    return method


class Scenario:
    """Stands in for the assignment and for the poller."""

    def __init__(self):
        settings = load_settings()
        self.context = SimpleNamespace(settings=settings, names=Names.of(settings), poller=self)
        self.source = TopicPartition(self.context.names.events, 0)
        self.fetched, self.delivered = asyncio.Queue(), asyncio.Queue()
        self.answered_to, self.sleeps, self.errors = {}, [], []
        self.app = build_app(self)

    async def poll(self):
        return [await self.fetched.get()]

    def deliver(self, batch):
        self.delivered.put_nowait(batch)

    def offsets(self):
        return self.answered_to

    def revoke(self):
        pass

    async def assign(self, partitions):
        pass

    async def run(self):
        async def sleep(_, seconds):
            self.sleeps.append(seconds)

        TableManager.sleep = sleep
        logging.getLogger("faust").error = logging.getLogger("faust").log = self._note_error
        await self.app.start()
        self.thread = self.app.consumer._thread
        self.member = self.thread._consumer
        for name in CHECKS:
            if await asyncio.wait_for(getattr(self, name)(), PATIENCE / 4):
                print(name, flush=True)

    def _note_error(self, *arguments, **_):
        self.errors.append(arguments)

    async def _passes_a_batch(self):
        self.fetched.put_nowait(batch := SimpleNamespace(source=self.source))
        return await self.delivered.get() is batch

    async def _group_offset(self):
        return await self.thread.call_thread(self.member.committed, self.source)

    @check
    async def starts_without_a_pause(self):
        return not self.sleeps

    @check
    async def makes_no_folder(self):
        return not list(Path().iterdir())

    @check
    async def starts_no_producer(self):
        return not self.app.producer.started

    @check
    async def fetches_nothing_itself(self):
        return self.member._fetcher._fetch_task.done()

    @check
    async def hands_whole_batches_to_the_agent(self):
        return await self._passes_a_batch()

    @check
    async def commits_the_answered_offsets(self):
        self.answered_to = {self.source: 77}
        while await self._group_offset() != 77:
            await self.app.consumer.commit()
        return True

    @check
    async def commits_nothing_during_a_rebalance(self):
        self.member._subscription.begin_reassignment()
        self.answered_to = {self.source: 88}
        await self.app.consumer.commit()
        held_back = await self._group_offset() == 77
        self.member._subscription.subscription._reassignment_in_progress = False
        return held_back

    @check
    async def never_skips_to_the_groups_offset(self):
        await self.app.consumer.perform_seek()
        return await self._passes_a_batch()

    @check
    async def stays_a_member_without_fetching(self):
        subscription = self.member._subscription
        subscription._last_fetch_ended -= 100
        await self.app.consumer.commit()
        return subscription.fetcher_idle_time < 100

    @check
    async def collects_the_coordinators_error(self):
        self.member._coordinator._pending_exception = errors.UnknownError()
        await self.app.consumer.commit()
        return self.member._coordinator._pending_exception is None

    @check
    async def survives_a_partition_that_was_just_revoked(self):
        return self.app.consumer.highwater(TP(self.source.topic, 99)) == 0

    @check
    async def logs_no_error_about_missing_fetches(self):
        self.errors.clear()
        self.app.consumer.verify_event_path(time.monotonic() + 9999, TP(*self.source))
        return not [call for call in self.errors if "fetch" in str(call)]

    @check
    async def survives_a_failed_commit(self):
        async def refuse(_):
            raise errors.CommitFailedError("refused")

        self.member.commit = refuse
        return not await self.app.consumer.commit() and not self.thread.should_stop


async def main():
    try:
        await Scenario().run()
    except Exception:
        logging.exception("The scenario broke off")
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main())
