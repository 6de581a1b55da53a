import asyncio
import time
from contextlib import aclosing, suppress
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaClient, errors
from confluent_kafka import OFFSET_END, KafkaException, TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource
from structlog.testing import capture_logs

from model.errors import UserError
from monitor.config import Settings
from monitor.kafka.marker import MARKER_KEY, Marker, Position
from monitor.kafka.reading import read_topic
from monitor.kafka.topics import Names, prepare_topics
from monitor.reset import Reset
from monitor.worker.extent import Extent
from monitor.worker.metrics import Meters
from monitor.worker.poller import Poller
from monitor.worker.starts import BEGINS_LATE, INCIDENTS, find_starts, go_on_from
from tests.streams import finish, new_admin, new_producer, send


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        (None, (10, None)),
        (Position(10, "a"), (10, None)),
        (Position(20, "a"), (20, None)),
        (Position(15), (15, None)),
        (Position(9, "a"), (10, "input_deleted")),
        (Position(15, "b"), (10, "input_recreated")),
        (Position(21, "a"), (20, "input_truncated")),
        (Position(21), (10, "input_recreated")),
    ],
)
def test_where_input_goes_on(marked, expected):
    assert go_on_from(marked, Extent("a", first=10, end=20)) == expected


def test_a_marker_survives_its_encoding():
    marker = Marker(4, Position(7, "a"), Position(0), "s")
    assert Marker.decode(marker.encode()) == marker


@pytest.mark.parametrize(
    ("data", "advice"), [(b'{"schema": 2, "other": []}', "Upgrade"), (b"\xff", "aston reset")]
)
def test_a_newer_or_broken_marker_is_refused(data, advice):
    with pytest.raises(UserError, match=advice):
        Marker.decode(data)


@pytest.fixture
def settings(kafka_settings):
    settings = Settings(kafka=kafka_settings.kafka, topics={"partitions": 1})
    prepare_topics(settings)
    return settings


def lose_a_record(settings, topic):
    send(new_producer(settings), topic, [(b"key", b"value")])
    admin = new_admin(settings)

    def allow(policy):
        entry = ConfigEntry("cleanup.policy", policy, incremental_operation=AlterConfigOpType.SET)
        wanted = ConfigResource("topic", topic, incremental_configs=[entry])
        finish(admin.incremental_alter_configs([wanted]))

    def deleted():
        with suppress(KafkaException):  # until the policy has reached the log
            return finish(admin.delete_records([TopicPartition(topic, 0, OFFSET_END)]))

    allow("delete")
    while not deleted():
        time.sleep(0.05)
    allow("compact" if topic == Names.of(settings).state else "delete")


def start(settings, marker):
    """The next marker, and what was logged."""
    names = Names.of(settings)

    async def find():
        client = AIOKafkaClient(bootstrap_servers=settings.kafka.brokers)
        await client.bootstrap()
        await client.set_topics([names.events, names.inbox, names.state])
        context = SimpleNamespace(names=names, partitions=1, meters=Meters())
        async with aclosing(Poller(client, wait_ms=10)):
            while True:
                await client.force_metadata_update()
                with suppress(errors.LeaderNotAvailableError, errors.NotLeaderForPartitionError):
                    return await find_starts(context, client, 0, marker)

    with capture_logs() as logged:
        return asyncio.run(find()), [line["event"] for line in logged]


def test_what_was_deleted_before_the_first_start_is_reported_once(settings):
    names = Names.of(settings)
    for topic in (names.events, names.inbox):
        lose_a_record(settings, topic)
    marker, logged = start(settings, None)
    assert logged == [BEGINS_LATE, INCIDENTS["input_deleted"]]
    assert start(settings, marker) == (marker, [])


def test_lost_state_is_reported_once_and_not_after_a_reset(settings):
    state = Names.of(settings).state
    marker, _ = start(settings, None)
    lose_a_record(settings, state)
    marker, logged = start(settings, marker)
    assert logged == [INCIDENTS["state_deleted"]]
    assert start(settings, marker) == (marker, [])
    Reset(settings, "earliest").run(lambda *_: None)
    [stored] = (record.value for record in read_topic(settings, state) if record.key == MARKER_KEY)
    assert start(settings, Marker.decode(stored))[1] == []
