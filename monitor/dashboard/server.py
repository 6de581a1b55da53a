"""The routes, and the headers and checks that all of them share."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.dashboard import stream
from monitor.dashboard.access import Access
from monitor.dashboard.board import Board
from monitor.dashboard.index import MAX_PAGE, Query
from monitor.dashboard.views import detail, export, process, worklist
from monitor.messages import encode

STATIC = Path(__file__).with_name("static")
PAGES = ("/", "/case", "/process", "/health")
WHILE_LOADING = ("/api/status", "/api/stream")
MAX_SUBSCRIBERS = 500
MAX_EXPORTS = 4
STALL_SECONDS = 30
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

T = TypeVar("T")


class Lookup(msgspec.Struct, forbid_unknown_fields=True):
    cases: Annotated[list[worklist.Named], msgspec.Meta(max_length=MAX_PAGE)]


class Subscription(msgspec.Struct, forbid_unknown_fields=True):
    events: str = ",".join(get_args(stream.Kind))
    case: str | None = None


class Window(msgspec.Struct, forbid_unknown_fields=True):
    seconds: Annotated[int, msgspec.Meta(ge=300, le=86_400, multiple_of=300)] = 900


class SignIn(msgspec.Struct):
    token: str


def build_app(board: Board, access: Access) -> web.Application:
    api = Api(board, access)
    app = web.Application(middlewares=[api.guard])
    app.add_routes([web.get(path, _page) for path in PAGES])
    app.add_routes(
        [
            web.static("/static", STATIC),
            web.get("/healthz", _alive),
            web.get("/api/session", api.session),
            web.post("/api/session", api.sign_in),
            web.get("/api/status", api.status),
            web.get("/api/cases", api.cases),
            web.post("/api/cases", api.lookup),
            web.get("/api/cases.csv", api.export, allow_head=False),
            web.get("/api/case", api.case),
            web.get("/api/process", api.process),
            web.get("/api/health", api.health),
            web.get("/api/stream", api.stream, allow_head=False),
        ]
    )
    app.on_response_prepare.append(_add_headers)
    return app


class Api:
    def __init__(self, board: Board, access: Access) -> None:
        self._board, self._access = board, access
        self._subscribers = asyncio.Semaphore(MAX_SUBSCRIBERS)
        self._exports = asyncio.Semaphore(MAX_EXPORTS)

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._access.knows_host(request):
            return _refusal(421, "Use 127.0.0.1 or localhost. Other names need dashboard.token.")
        is_public = request.path in (*PAGES, "/healthz", "/api/session") or isinstance(
            request.match_info.route.resource, web.StaticResource
        )
        if not is_public and not self._access.admits(request):
            return _refusal(401, "Send the token as `Authorization: Bearer TOKEN`, or sign in.")
        if self._board.register.loading and not is_public and request.path not in WHILE_LOADING:
            return _refusal(503, "The topics are still being read. Try again shortly.")
        try:
            return await handler(request)
        except msgspec.DecodeError as error:
            return _refusal(400, f"{error}.")
        except web.HTTPError as error:
            return _refusal(error.status, error.text or error.reason)

    async def session(self, request: web.Request) -> web.Response:
        return _json({"signed_in": self._access.admits(request)})

    async def sign_in(self, request: web.Request) -> web.Response:
        if not self._access.is_token((await _body(request, SignIn)).token):
            return _refusal(401, "That is not the token.")
        response = _json({"signed_in": True})
        self._access.remember(request, response)
        return response

    async def status(self, request: web.Request) -> web.Response:
        return _json(self._board.status())

    async def cases(self, request: web.Request) -> web.Response:
        return _json(worklist.page(self._board.register, _asked(request, Query), self._board.now))

    async def lookup(self, request: web.Request) -> web.Response:
        wanted = (await _body(request, Lookup)).cases
        return _json(worklist.lookup(self._board.register, wanted))

    async def case(self, request: web.Request) -> web.Response:
        if (view := detail.view(self._board.register, _asked(request, detail.Asked))) is None:
            return _refusal(404, "No such case is open, or among those that finished lately.")
        return _json(view)

    async def process(self, request: web.Request) -> web.Response:
        return _json(process.view(self._board.register.flow, _asked(request, process.Asked)))

    async def health(self, request: web.Request) -> web.Response:
        return _json(self._board.health.view(_asked(request, Window).seconds))

    async def export(self, request: web.Request) -> web.StreamResponse:
        query = _asked(request, Query)
        headers = {
            "Content-Type": "text/csv; charset=utf-8",
            "Content-Disposition": f'attachment; filename="{query.state}-cases.csv"',
        }
        chunks = export.csv_chunks(self._board.register, query, self._board.now)
        return await _send(request, headers, chunks, self._exports)

    async def stream(self, request: web.Request) -> web.StreamResponse:
        asked, board = _asked(request, Subscription), self._board
        chunks = stream.subscription(
            board.ring,
            board.ring.place_of(request.headers.get("Last-Event-ID")),
            msgspec.convert(asked.events.split(","), set[stream.Kind]),
            asked.case,
            lambda: board.revision,
            lambda: encode(board.status()),
        )
        headers = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        return await _send(request, headers, chunks, self._subscribers)


async def _send(
    request: web.Request,
    headers: dict[str, str],
    chunks: AsyncIterator[bytes],
    places: asyncio.Semaphore,
) -> web.StreamResponse:
    """Each chunk is made only once the last has been taken. A reader that stalls is cut off."""
    if places.locked():
        return _refusal(503, "Too many of these are in progress. Try again shortly.")
    async with places:
        response = web.StreamResponse(headers=headers)
        try:
            await response.prepare(request)
            async for chunk in chunks:
                async with asyncio.timeout(STALL_SECONDS):
                    await response.write(chunk)
        except (TimeoutError, ConnectionError):
            if request.transport:
                request.transport.abort()
    return response


async def _page(request: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _alive(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    is_data = request.path.startswith("/api/")
    response.headers.update(HEADERS | {"Cache-Control": "no-store" if is_data else "no-cache"})


def _asked(request: web.Request, shape: type[T]) -> T:
    return msgspec.convert(dict(request.query), shape, strict=False)


async def _body(request: web.Request, shape: type[T]) -> T:
    return msgspec.json.decode((await request.read()).decode(errors="replace"), type=shape)


def _json(content: Any, status: int = 200) -> web.Response:
    return web.Response(body=encode(content), status=status, content_type="application/json")


def _refusal(status: int, why: str) -> web.Response:
    response = _json({"error": why}, status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
