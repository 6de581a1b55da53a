import json

import pytest

from monitor.config import Settings
from monitor.kafka.clients import admin, producer
from monitor.store import ModelStore
from tests.brokers import create_topic
from tests.commands import aston, request_for
from tests.models import small_checkpoint

MAPPING = {
    "filter": "type == 'ticket'",
    "case_id": "id",
    "activity": "status",
    "timestamp": "at",
    "time_unit": "s",
    "values": {"activity": {"1": "A", "2": "B"}},
}


def ticket(status):
    return json.dumps({"type": "ticket", "id": 7, "status": status, "at": 1738584000}).encode()


@pytest.fixture
def check(kafka_settings, namespace, tmp_path):
    topic = f"{namespace}.tickets"
    create_topic(kafka_settings, topic, 1)
    with producer(kafka_settings) as writer:
        for value in (ticket(1), b'{"type": "user"}', ticket(2), ticket(2), b"\x1b[", ticket(9)):
            writer.send(topic, value)
    sections = {"topics": {"events": topic}, "models": {"store": str(tmp_path)}}
    ModelStore(Settings(**sections).models).publish(small_checkpoint(), [])

    def run(mapping):
        settings = Settings(kafka=kafka_settings.kafka, mapping=mapping, **sections)
        return aston("check", settings=settings)

    return run


def test_it_shows_what_the_mapping_makes_and_leaves_no_trace(check, kafka_settings, namespace):
    outcome = check(MAPPING)

    assert not outcome.failed
    assert "4 events, 1 filtered, 1 rejected" in outcome.stdout
    assert '{"case_id":"7","activity":"A","timestamp":"2025-02-03T12:00:00Z"' in outcome.stdout
    assert "25.0% of these events" in outcome.stdout
    assert "1 of '9'" in outcome.stdout
    assert "\x1b" not in outcome.stdout
    with admin(kafka_settings) as client:
        existing = [*client.list_topics(), *(group["group_id"] for group in client.list_groups())]
    assert [name for name in existing if name.startswith(namespace)] == [f"{namespace}.tickets"]


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [({}, "5 rejected as missing_field"), (MAPPING | {"values": {}}, "100.0% of these events")],
)
def test_a_wrong_mapping_fails(check, mapping, cause):
    outcome = check(mapping)
    assert outcome.failed
    assert cause in outcome.stdout


def test_a_filter_that_lets_nothing_through_is_shown_a_message(check):
    outcome = check(MAPPING | {"filter": "type == 'Ticket'"})
    assert "0 events, 5 filtered" in outcome.stdout
    assert ticket(1).decode() in outcome.stdout


def test_only_what_stops_a_worker_fails(secured, namespace, tmp_path):
    settings = secured.user("worker", namespace, models={"store": str(tmp_path)})
    outcome = aston("check", settings=settings)
    assert outcome.failed
    assert f"problem  Kafka does not grant Write on the topic {namespace}.state" in outcome.stdout

    secured.provide(request_for(secured.superuser(namespace), "worker", "User:worker"))
    outcome = aston("check", settings=settings)
    assert not outcome.failed
    assert f"note     Kafka does not grant Read on the topic {namespace}.alerts" in outcome.stdout
