"""/healthz, /readyz and Prometheus /metrics, for any service. Nothing else is served."""

import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

import structlog
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from model.errors import UserError

log = structlog.get_logger(__name__)

# Gives the reason why the probe fails, or None. It is called from another thread.
Check = Callable[[], str | None]
PLAIN = "text/plain; charset=utf-8"


@contextmanager
def serve_probes(
    host: str, port: int, registry: CollectorRegistry, trouble: Check, unready: Check
) -> Iterator[int]:
    """Yields the port. It has its own thread, so that a service that is stuck can still say so."""
    checks = {"/healthz": trouble, "/readyz": unready}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._answer(HTTPStatus.OK, generate_latest(registry), CONTENT_TYPE_LATEST)
            elif path not in checks:
                self._answer(HTTPStatus.NOT_FOUND, b"Try /healthz, /readyz or /metrics.\n")
            elif reason := checks[path]():
                self._answer(HTTPStatus.SERVICE_UNAVAILABLE, f"{reason}\n".encode())
            else:
                self._answer(HTTPStatus.OK, b"ok\n")

        def _answer(self, status: HTTPStatus, body: bytes, kind: str = PLAIN) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """A line for each probe would drown the log."""

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            log.debug("A probe was not answered", exc_info=True)

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        log.info("Serving health and metrics", host=host, port=server.server_address[1])
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
