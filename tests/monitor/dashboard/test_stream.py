import json
import socket
from urllib.parse import urlsplit

from monitor.dashboard import server as routes
from monitor.dashboard.stream import Ring
from tests.outputs import alert, finished, prediction
from tests.pages import events, fetch
from tests.processes import wait_until


def subscribe(server, query="", last=None):
    return fetch(f"{server.address}api/stream?{query}", {"Last-Event-ID": last} if last else {})


def test_a_subscriber_hears_what_it_asked_for_once(server):
    pretty = json.dumps(json.loads(prediction("x")[2]), indent=2).encode()
    news = [("predictions", "x", pretty), prediction("y"), alert("x")]
    with subscribe(server, "events=prediction,alert,case&case=x") as stream:
        server.give(*news, *news, finished("x", "A", "expired"))
        heard = events(stream)
        assert next(heard)[:2] == ("prediction", json.loads(pretty))
        assert next(heard)[1]["state"] == "raised"
        assert next(heard)[:2] == ("case", {"case_id": "x", "run": "0:0", "outcome": "expired"})


def test_a_subscriber_resumes_where_it_left_off_or_is_told_of_the_gap(server):
    with subscribe(server, "events=prediction") as stream:
        server.give(prediction("first"))
        _, _, last = next(events(stream))
    server.give(prediction("missed"))
    with subscribe(server, "events=prediction", last) as stream:
        assert next(events(stream))[1]["case_id"] == "missed"
    with subscribe(server, "events=prediction", "from-before-a-restart") as stream:
        assert next(events(stream))[0] == "gap"


def test_the_ring_is_bounded_and_tells_those_it_has_passed():
    ring = Ring(capacity=1000)
    for _ in range(100):
        ring.publish("alert", "x", b"{}")
    assert ring.read(99, {"alert"}, None)[1].count(b"event: alert") == 1
    place, chunk = ring.read(50, {"alert"}, None)
    assert (place, chunk.count(b"event: gap"), chunk.count(b"event: alert")) == (100, 1, 0)


def test_a_stalled_subscriber_holds_up_nobody(serve, monkeypatch):
    monkeypatch.setattr(routes, "MAX_SUBSCRIBERS", 2)
    server = serve()
    where = urlsplit(server.address)
    bulky = {"path": ["A long name " * 80] * 30}
    with socket.socket() as stalled, subscribe(server, "events=prediction") as healthy:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect((where.hostname, where.port))
        stalled.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stalled.recv(12) == b"HTTP/1.1 200"
        assert subscribe(server).status == 503

        heard = events(healthy)
        for batch in range(4):
            names = [f"{batch}-{number}" for number in range(50)]
            server.give(*(prediction(name, **bulky) for name in names))
            assert [next(heard)[1]["case_id"] for _ in names] == names
        assert subscribe(server).status == 503

    wait_until(lambda: subscribe(server).status == 200, "the places to be freed")


def test_a_subscriber_that_takes_nothing_for_long_loses_its_place(serve, monkeypatch):
    monkeypatch.setattr(routes, "MAX_SUBSCRIBERS", 1)
    monkeypatch.setattr(routes, "STALL_SECONDS", 0.05)
    server = serve()
    with subscribe(server):
        server.give(*(prediction(str(n), path=["A long name " * 80] * 30) for n in range(200)))
        wait_until(lambda: subscribe(server).status == 200, "its place to be freed")
