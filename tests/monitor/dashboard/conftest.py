import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

from monitor.config import Settings
from monitor.dashboard.access import Access
from monitor.dashboard.service import serving
from tests.monitor.dashboard.boards import give, live_board
from tests.pages import Client, chromium, find_chromium
from tests.processes import PATIENCE


class Server(Client):
    """The real server in a thread, with messages handed to it in place of Kafka."""

    def __init__(self, **dashboard):
        self.board = live_board(Settings(dashboard={"port": 0, **dashboard}))
        self._stack = AsyncExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        access = Access(self.board.settings.dashboard)
        self.address = self._run(self._stack.enter_async_context(serving(self.board, access)))

    def call(self, function, *arguments):
        async def on_the_loop():
            return function(*arguments)

        return self._run(on_the_loop())

    def give(self, *messages):
        self.call(give, self.board, *messages)

    def close(self):
        self._run(self._stack.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)


@pytest.fixture
def serve():
    servers = []
    yield lambda **dashboard: servers.append(Server(**dashboard)) or servers[-1]
    for each in servers:
        each.close()


@pytest.fixture
def server(serve):
    return serve()


# Not for the session: Playwright keeps an event loop running in this thread, which others need.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on the PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, serve):
    """Fails its test if the console shows an error that is not in `page.expected_errors`.

    It asks for `serve` so as to be closed before the servers are.
    """
    context = browser.new_context(locale="en-GB", timezone_id="UTC")
    context.set_default_timeout(1000 * PATIENCE)
    opened, errors, requests = context.new_page(), [], []
    opened.expected_errors = ()
    opened.on("console", lambda message: errors.append(message.text))
    opened.on("pageerror", lambda error: errors.append(error.stack))
    opened.on("request", lambda request: requests.append(request.url))
    yield opened
    context.close()
    assert [
        text for text in errors if not any(each in text for each in opened.expected_errors)
    ] == []
    assert [url for url in requests if not url.startswith("http://127.0.0.1:")] == []
