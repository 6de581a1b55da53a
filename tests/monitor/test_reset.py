"""What a reset does to the topics. test_secured_system.py has one between real workers."""

import time

import pytest
from kafka import TopicPartition

from model.events import format_time
from monitor.config import Settings
from monitor.kafka import reset_mark
from monitor.kafka.clients import admin, producer
from monitor.kafka.marker import MARKER_KEY, Marker
from monitor.kafka.reading import read_topic
from monitor.kafka.topics import Names, prepare_topics
from monitor.reset import Reset
from tests.commands import aston

NOW_MS = int(time.time() * 1000)


@pytest.fixture
def settings(kafka_settings, namespace):
    """Five input messages, a minute apart, and something in each of the workers' topics."""
    topics = {"partitions": 2, "open_cases": f"{namespace}.open"}
    settings = Settings(kafka=kafka_settings.kafka, topics=topics)
    prepare_topics(settings)
    names = Names.of(settings)
    with producer(settings) as writer:
        for minutes in range(5, 0, -1):
            writer.send(names.events, b"event", partition=1, timestamp_ms=NOW_MS - 60_000 * minutes)
        for topic in (names.state, names.open_cases, names.inbox, names.predictions):
            writer.send(topic, b"not even readable", b"e1:case", partition=1)
    return settings


def held(settings, topic):
    latest = {(r.partition, r.key): r.value for r in read_topic(settings, topic)}
    return {key: value for key, value in latest.items() if value is not None}


@pytest.mark.parametrize(
    ("target", "offset"),
    [("earliest", 0), ("latest", 5), (format_time((NOW_MS - 150_000) * 1000), 3)],
    ids=["earliest", "latest", "time"],
)
def test_all_is_cleared_and_the_input_is_only_pointed_at(settings, target, offset):
    names = Names.of(settings)
    # A killed worker has left a transaction open.
    with producer(settings, transactional_id=names.transactional_id(1)) as dead:
        dead.init_transactions()
        dead.begin_transaction()
        dead.send(names.state, b"half done", b"e2:case", partition=1).get()
        outcome = aston("reset", "--to", target, settings=settings, answer="y\n")

    assert not outcome.failed
    assert f"remove 1 rows from {names.open_cases}" in outcome.stdout
    assert held(settings, names.open_cases) == {}
    state = held(settings, names.state)
    assert set(state) == {(n, key) for n in (0, 1) for key in (MARKER_KEY, reset_mark.KEY)}
    marker = Marker.decode(state[1, MARKER_KEY])
    assert (marker.events.offset, marker.inbox.offset) == (offset, 1)
    assert reset_mark.decode(state[0, reset_mark.KEY]).start(names.predictions, 1) == 1
    with admin(settings) as client:
        committed = client.list_group_offsets(names.worker_group)[names.worker_group]
    assert committed[TopicPartition(names.events, 1)].offset == offset
    assert [record.offset for record in read_topic(settings, names.events)] == [0, 1, 2, 3, 4]


def test_what_is_written_while_the_user_decides_is_cleared_too(settings):
    reset, state = Reset(settings, "latest"), Names.of(settings).state
    reset.plan()
    with producer(settings) as writer:
        writer.send(state, b"from a worker that ran meanwhile", b"e1:newer", partition=0)
    reset.run(progress=lambda *_: None)
    assert {key for _, key in held(settings, state)} == {MARKER_KEY, reset_mark.KEY}


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_nothing_happens_without_a_yes(settings, answer):
    outcome = aston("reset", "--to", "earliest", settings=settings, answer=answer)
    assert outcome.failed
    assert "about 5 messages" in outcome.stdout
    assert list(held(settings, Names.of(settings).state)) == [(1, b"e1:case")]


def test_a_mistyped_target_or_namespace_is_named(kafka_settings):
    assert "not earliest, latest" in aston("reset", "--to", "now", settings=kafka_settings).stderr
    assert "do not exist" in aston("reset", "--to", "latest", settings=kafka_settings).stderr
