"""The life of a worker process: start, serve, follow the model, stop."""

import asyncio
import gc
import os
import resource
import signal
import sys
import threading
from collections.abc import Coroutine
from contextlib import ExitStack, aclosing, suppress
from typing import Any, NoReturn

import structlog
from aiokafka import AIOKafkaClient, errors

from model.errors import UserError
from monitor.config import Settings
from monitor.engine import Engine
from monitor.kafka import embedded
from monitor.kafka.clients import connection_options, is_embedded
from monitor.kafka.topics import Names, prepare_topics
from monitor.probes import serve_probes
from monitor.worker.app import build_app
from monitor.worker.assignment import Assignment
from monitor.worker.context import Context
from monitor.worker.metrics import EngineCollector, Meters
from monitor.worker.models import ModelWatcher
from monitor.worker.poller import Poller
from monitor.worker.quiet import quieten_libraries
from monitor.worker.writer import REQUEST_TIMEOUT_MS

log = structlog.get_logger(__name__)

LONG_POLL_MS = 500
OPEN_FILES = 10_240  # where no hard limit is stated: macOS, which refuses more
TICK_SECONDS = 1
FINISH_SECONDS = 3
# Leaving is safe at any moment. A tidy stop only spares the group the wait for a timeout.
SHUTDOWN_SECONDS = 8
# Nothing on the hot path makes cycles, and a full collection of a million cases takes a second.
GC_THRESHOLDS = (10_000, 10, 1000)


def _allow_many_connections() -> None:
    """Each partition has a few to the brokers, and the usual limit is 1,024 files or fewer."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._names = Names.of(settings)
        self._meters = Meters()
        self._assignment: Assignment | None = None
        self._error: BaseException | None = None
        self._stop = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    def run(self) -> NoReturn:
        """Serves until SIGTERM or SIGINT, and ends the process."""
        quieten_libraries()
        _allow_many_connections()
        own = self._settings.worker
        with ExitStack() as stack:
            if own.port is not None:
                probes = (self._meters.registry, self._trouble, self._unready)
                stack.enter_context(serve_probes(own.host, own.port, *probes))
            partitions = prepare_topics(self._settings, "worker")[self._names.events]
            loop = asyncio.new_event_loop()
            asyncio.set_event_loop(loop)
            loop.run_until_complete(self._main(partitions))
            self._exit()

    async def start_engine(self) -> Engine:
        """Waits for the first model. The engine then follows the store."""
        models = ModelWatcher(self._settings, self._meters.refusals.inc)
        engine = Engine(self._settings, *await models.next())

        async def follow() -> None:
            while True:
                engine.swap(*await models.next())

        self._spawn(follow())
        return engine

    async def _main(self, partitions: int) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._end)
        self._spawn(self._serve(partitions))
        await self._stop.wait()
        if self._assignment:
            await self._assignment.finish(FINISH_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    async def _serve(self, partitions: int) -> None:
        engine = await self.start_engine()
        async with aclosing(await self._poller()) as poller:
            context = Context(self._settings, self._names, partitions, engine, poller, self._meters)
            assignment = self._assignment = Assignment(context, self._end)
            self._meters.registry.register(EngineCollector(engine, assignment.lags))
            app = build_app(assignment)
            gc.freeze()
            gc.set_threshold(*GC_THRESHOLDS)
            try:
                await app.start()
                while not app.should_stop:
                    assignment.tick()
                    await asyncio.sleep(TICK_SECONDS)
                raise app.crash_reason or RuntimeError("Faust stopped")
            finally:
                await app.stop()

    async def _poller(self) -> Poller:
        options = connection_options(self._settings)
        client = AIOKafkaClient(**options, request_timeout_ms=REQUEST_TIMEOUT_MS)
        await client.bootstrap()
        await client.set_topics([self._names.events, self._names.inbox])
        brief = is_embedded(self._settings)
        return Poller(client, embedded.FETCH_WAIT_MS if brief else LONG_POLL_MS)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._end(None if task.cancelled() else task.exception()))
        self._tasks.append(task)

    def _end(self, error: BaseException | None = None) -> None:
        if self._stop.is_set():
            return
        self._error = error
        self._stop.set()
        # Faust's stop can hang near a rebalance or in an outage, and can block the event loop.
        deadline = threading.Timer(SHUTDOWN_SECONDS, self._exit)
        deadline.daemon = True
        deadline.start()

    def _exit(self) -> NoReturn:
        """At once: Faust's thread may never end, and freeing millions of cases takes seconds."""
        if isinstance(self._error, UserError | errors.KafkaError):
            log.error("Stopped", reason=str(self._error))
        elif self._error:
            log.error("Stopped", exc_info=self._error)
        else:
            log.info("Stopped")
        sys.stderr.flush()
        os._exit(1 if self._error else 0)

    def _trouble(self) -> str | None:
        return self._assignment.trouble() if self._assignment else None

    def _unready(self) -> str | None:
        if self._stop.is_set():
            return "stopping"
        return self._assignment.unready() if self._assignment else "waiting for a model"
