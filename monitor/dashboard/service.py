"""Starting and stopping: the server on the event loop, and the readers of Kafka in two threads."""

import asyncio
import contextlib
import gc
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import CancelledError

from aiohttp import web

from model.errors import UserError
from monitor.config import Settings
from monitor.dashboard.access import Access
from monitor.dashboard.board import Board
from monitor.dashboard.feed import Feed
from monitor.dashboard.gauge import Gauge
from monitor.dashboard.server import build_app
from monitor.kafka.topics import prepare_topics

SLICE_SECONDS = 0.005
# A case id of 1,000 characters takes up to 12,000 in an address.
MAX_LINE_BYTES = 32_768


def run_dashboard(settings: Settings, announce: Callable[[str], None]) -> None:
    access = Access(settings.dashboard)
    prepare_topics(settings, "dashboard")
    # A full collection walks every case held, and requests wait for it. Cases form no cycles.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    asyncio.run(_run(settings, access, announce))


@contextlib.asynccontextmanager
async def serving(board: Board, access: Access) -> AsyncIterator[str]:
    """Yields the page's address."""
    host, port = board.settings.dashboard.host, board.settings.dashboard.port
    runner = web.AppRunner(
        build_app(board, access),
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.1,
        max_line_size=MAX_LINE_BYTES,
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UserError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. "
                "Choose another with --host or --port."
            ) from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()


async def in_slices(steps: Iterator[None]) -> None:
    """Take the steps, and let requests be answered every few milliseconds."""
    deadline = time.monotonic() + SLICE_SECONDS
    for _ in steps:
        if time.monotonic() > deadline:
            await asyncio.sleep(0)
            deadline = time.monotonic() + SLICE_SECONDS


async def _run(settings: Settings, access: Access, announce: Callable[[str], None]) -> None:
    loop, stop = asyncio.get_running_loop(), threading.Event()
    endings: asyncio.Queue[Exception | None] = asyncio.Queue()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, endings.put_nowait, None)

    def hand(steps: Iterator[None]) -> None:
        if stop.is_set():
            raise CancelledError
        asyncio.run_coroutine_threadsafe(in_slices(steps), loop).result()

    def guarded(work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            if not stop.is_set():
                loop.call_soon_threadsafe(endings.put_nowait, error)

    board = Board(settings)
    feed = Feed(settings, board, hand, stop)
    gauge = Gauge(settings, feed, lambda changes: hand(map(board.note, [changes])), stop)
    async with serving(board, access) as address:
        # Daemons: they have nothing to save, and may be waiting for a broker that has gone.
        for work in (feed.run, gauge.run):
            threading.Thread(target=guarded, args=[work], daemon=True).start()
        announce(address)
        failure = await endings.get()
        stop.set()
    if failure:
        raise failure
