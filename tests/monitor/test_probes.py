import socket
from http.client import HTTPConnection

import pytest
from prometheus_client import CollectorRegistry, Gauge

from model.errors import UserError
from monitor.probes import serve_probes


def ask(port, path, method="GET"):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request(method, path)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_three_paths_are_served_and_nothing_else():
    registry = CollectorRegistry()
    Gauge("answer", "A gauge.", registry=registry).set(42)
    with serve_probes("127.0.0.1", 0, registry, lambda: None, lambda: "no model") as port:
        assert ask(port, "/healthz") == (200, "ok\n")
        assert ask(port, "/readyz?verbose") == (503, "no model\n")
        assert "answer 42.0" in ask(port, "/metrics")[1]
        assert ask(port, "/")[0] == 404
        assert ask(port, "/metrics", "POST")[0] == 501


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with (
            pytest.raises(UserError, match=f"{port}: Address already in use"),
            serve_probes("127.0.0.1", port, CollectorRegistry(), lambda: None, lambda: None),
        ):
            pass
