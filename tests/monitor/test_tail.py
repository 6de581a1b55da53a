import json
import re
from datetime import UTC, datetime

import pytest
from structlog.testing import capture_logs

from monitor.kafka.clients import producer
from monitor.kafka.topics import Names, prepare_topics
from monitor.messages import encode
from tests.commands import aston
from tests.processes import Process

NOON = datetime(2025, 2, 3, 12, tzinfo=UTC)
FORECAST = {
    "path": [],
    "next": {},
    "ends": 0,
    "chances": {},
    "remaining_seconds": {"p10": 600, "p50": 18_000, "p90": 345_600},
    "surprise": {"probability": 0.5, "unknown_activity": False},
}


def prediction(case_id, position=1, **changes):
    return {
        **{"schema": 1, "case_id": case_id, "run": None, "position": position},
        **{"activity": "Check", "timestamp": NOON, "model": "v1", "strategy": "beam"},
        **{"suffix": ["Call", "Call", "Close"], "probability": 0.41, "alternatives": []},
        **{"forecast": FORECAST, "closed": False, "flags": [], "source": None},
        **changes,
    }


@pytest.fixture
def publish(kafka_settings):
    prepare_topics(kafka_settings, "tail")

    def send(*messages, kind="predictions"):
        topic = Names.of(kafka_settings).topics[kind]
        with producer(kafka_settings) as writer:
            for message in messages:
                writer.send(
                    topic, encode(message), message.get("case_id", "").encode(), partition=0
                )

    return send


def shown(settings, *options):
    return aston("tail", "--no-follow", *options, settings=settings).stdout


def test_what_is_shown_first(kafka_settings, publish):
    publish(*(prediction("rare" if n < 2 else "usual", n) for n in range(40)))

    def positions(*options):
        return [json.loads(line)["position"] for line in shown(kafka_settings, *options).split()]

    assert positions() == list(range(30, 40))
    assert positions("--from-beginning") == list(range(40))
    assert positions("--case", "rare", "--case", "absent") == [0, 1]


def test_the_search_for_a_case_is_bounded_and_says_so(kafka_settings, publish, monkeypatch):
    monkeypatch.setattr("monitor.tail.SEARCHED_OFFSETS", 100)
    publish(*(prediction("rare" if n in (0, 30) else "usual", n) for n in range(40)))
    with capture_logs() as logged:
        assert json.loads(shown(kafka_settings, "--case", "rare"))["position"] == 30
    assert "--from-beginning" in logged[0]["event"]
    assert len(shown(kafka_settings, "--case", "rare", "--from-beginning").split()) == 2


def test_a_terminal_gets_the_same_text_in_colour(kafka_settings, publish):
    publish(prediction("A-1", flags=["late"]), {"a": 1})
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": None}
    coloured = aston("tail", "--no-follow", "--text", settings=kafka_settings, env=terminal).stdout
    assert "\x1b[36mA-1\x1b[0m" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == shown(kafka_settings, "--text")


def test_text_for_people_stays_text(kafka_settings, publish):
    publish(prediction("A-1", flags=["late"]), prediction("[red]\x1b[2J", closed=True), {"a": 1})
    assert shown(kafka_settings, "--text").splitlines() == [
        "2025-02-03 12:00:00  A-1  #1 Check  [late]",
        "    → Call (2 times) → Close  41%  5h to go (10m to 4d)",
        "2025-02-03 12:00:00  [red]\\x1b[2J  #1 Check  closed",
        'Not a message of schema 1: {"a":1}',
    ]


def test_alerts_and_rejections_are_shown(kafka_settings, publish):
    alert = {"schema": 1, "id": "x", "case_id": "A-1", "run": None, "rule": "Late"}
    alert |= {"kind": "deadline", "state": "raised", "timestamp": NOON, "summary": "At risk."}
    publish(alert | {"evidence": {}}, kind="alerts")
    rejection = {"schema": 1, "reason": "invalid_json", "detail": "No.", "source": None}
    publish(rejection | {"value_base64": "/3s=", "truncated": False}, kind="rejected")

    assert shown(kafka_settings, "alerts", "--text").endswith("A-1  raised  Late  At risk.\n")
    assert shown(kafka_settings, "rejected", "--text") == "invalid_json  No.\n    \\xff{\n"


def test_it_follows_a_case(kafka_settings, publish):
    publish(prediction("A-1"))
    with Process("tail", "--case", "A-1", settings=kafka_settings) as tail:
        tail.wait_for(lambda: tail.stdout)
        publish(prediction("other"), prediction("A-1", 2))
        tail.wait_for(lambda: tail.stdout.count("\n") == 2)
        assert [json.loads(line)["position"] for line in tail.stdout.split()] == [1, 2]
