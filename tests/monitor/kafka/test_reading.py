import asyncio
import time

import pytest
from aiokafka import AIOKafkaConsumer
from confluent_kafka import Producer

from monitor.config import Settings
from monitor.kafka import clients
from monitor.kafka.reading import assign_all, latest, read_topic
from tests.brokers import create_topic

CODECS = ["gzip", "snappy", "lz4", "zstd"]


@pytest.fixture
def topic(kafka_settings, namespace):
    create_topic(kafka_settings, namespace, 2)
    return namespace


def test_both_libraries_read_all_four_codecs(kafka_settings, topic):
    values = [codec.encode() * 1000 for codec in CODECS]
    for codec, value in zip(CODECS, values, strict=True):
        foreign = Producer(
            {"bootstrap.servers": kafka_settings.kafka.brokers, "compression.type": codec}
        )
        foreign.produce(topic, value, partition=0)
        foreign.flush()

    async def through_aiokafka():
        options = clients.connection_options(kafka_settings) | clients.reader_options(
            kafka_settings
        )
        async with AIOKafkaConsumer(topic, **options) as reader:
            return [(await reader.getone()).value for _ in CODECS]

    assert [record.value for record in read_topic(kafka_settings, topic)] == values
    assert asyncio.run(through_aiokafka()) == values


def test_reading_ends_though_the_last_offsets_hold_nothing_committed(kafka_settings, topic):
    with clients.producer(kafka_settings, transactional_id=topic, retry_backoff_ms=5) as writer:
        writer.init_transactions()
        for value in (b"aborted", b"kept", b"aborted"):
            writer.begin_transaction()
            writer.send(topic, value, partition=0).get()
            writer.commit_transaction() if value == b"kept" else writer.abort_transaction()
        writer.begin_transaction()
        writer.send(topic, b"undecided", partition=0).get()

        assert [record.value for record in read_topic(kafka_settings, topic)] == [b"kept"]


@pytest.mark.parametrize(("count", "every"), [(0, 1), (3, 1), (3, 100), (50, 100)])
def test_the_latest_records_are_found_however_rare(kafka_settings, topic, count, every):
    now = int(time.time() * 1000)
    with clients.producer(kafka_settings, linger_ms=50) as writer:
        for number in range(500):
            writer.send(topic, b"%d" % number, partition=number % 3 % 2, timestamp_ms=now + number)

    with clients.consumer(kafka_settings) as reader:
        ends = reader.end_offsets(assign_all(reader, topic))
        found = latest(reader, ends, count, lambda record: int(record.value) % every == 0)
        assert {partition: reader.position(partition) for partition in ends} == ends
    assert [int(record.value) for record in found] == list(range(0, 500, every))[::-1][:count][::-1]


def test_a_partition_without_a_leader_is_waited_for(kafka_settings, topic):
    with clients.producer(kafka_settings) as writer:
        writer.send(topic, b"there", partition=1)
    with clients.consumer(kafka_settings) as reader:
        first, second = partitions = assign_all(reader, topic)
        cluster = reader._fetcher._manager.cluster
        leader_of = cluster.leader_for_partition

        def during_an_election(ask, question):
            leaderless = iter([-1] * 3)
            cluster.leader_for_partition = lambda partition: (
                next(leaderless, leader_of(second)) if partition == second else leader_of(first)
            )
            return ask(question)

        assert during_an_election(reader.end_offsets, partitions) == {first: 0, second: 1}
        assert during_an_election(reader.beginning_offsets, partitions) == {first: 0, second: 0}
        found = during_an_election(reader.offsets_for_times, dict.fromkeys(partitions, 0))
    assert (found[first], found[second].offset) == (None, 0)


def test_transactions_are_read_from_the_embedded_broker(embedded):
    settings = Settings(kafka={"brokers": embedded})
    writer = Producer({"bootstrap.servers": embedded, "transactional.id": "writer"})
    writer.init_transactions()
    for value in (b"first", b"second"):
        writer.begin_transaction()
        writer.produce("topic", value, partition=0)
        writer.commit_transaction()
    assert [record.value for record in read_topic(settings, "topic")] == [b"first", b"second"]
