"""The poller and the writer against a broker, with no engine and no Faust."""

import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaClient, AIOKafkaProducer, TopicPartition, errors
from aiokafka.producer.sender import AddPartitionsToTxnHandler

from monitor.engine import Outputs
from monitor.kafka import clients
from monitor.kafka.embedded import embedded_broker
from monitor.kafka.marker import Position
from monitor.kafka.reading import read_topic
from monitor.kafka.topics import Names, prepare_topics
from monitor.worker.aiokafka_fixes import abandon
from monitor.worker.feed import Feed
from monitor.worker.poller import Poller
from monitor.worker.turns import let_traffic_pass
from monitor.worker.writer import Writer
from tests.processes import PATIENCE
from tests.streams import new_producer, send


def run(work):
    return asyncio.run(asyncio.wait_for(work, PATIENCE))


def test_a_batch_that_is_dropped_on_its_way_is_fetched_again(kafka_settings):
    prepare_topics(kafka_settings)
    source = TopicPartition(Names.of(kafka_settings).events, 0)
    send(new_producer(kafka_settings), source.topic, [(None, b"only")], partition=0)

    async def drop_then_deliver():
        client = AIOKafkaClient(bootstrap_servers=kafka_settings.kafka.brokers)
        await client.bootstrap()
        async with aclosing(Poller(client, wait_ms=10)) as poller:
            feed = poller.feeds[source] = Feed(source, Position(0), wake=lambda: None)
            while not await poller.poll():
                pass
            while not (again := await poller.poll()):
                pass
            poller.deliver(*again)
            feed.unpack()
            return [record.value for record in feed.records]

    assert run(drop_then_deliver()) == [b"only"]


class Latin1(str):
    def encode(self, *_):
        return super().encode("latin-1")


@pytest.mark.parametrize("codec", [None, "lz4"])
def test_a_header_name_that_is_not_utf_8_stops_no_reader(kafka_settings, codec):
    prepare_topics(kafka_settings)
    source = TopicPartition(Names.of(kafka_settings).events, 0)
    values = [b"%0200d" % number for number in range(9)]
    with clients.producer(kafka_settings, compression_type=codec, linger_ms=1000) as writer:
        for number, value in enumerate(values):
            name = Latin1("größe" if number in (4, 6) else "size")
            writer.send(source.topic, value, partition=0, headers=[(name, b"1")])
            if number % 3 == 2:
                writer.flush()

    async def read():
        client = AIOKafkaClient(bootstrap_servers=kafka_settings.kafka.brokers)
        await client.bootstrap()
        async with aclosing(Poller(client, wait_ms=10)) as poller:
            feed = poller.feeds[source] = Feed(source, Position(0), wake=lambda: None)
            while feed.fetch_offset < len(values):
                if polled := await poller.poll():
                    poller.deliver(*polled)
            feed.unpack()
            return feed.records

    for records in (run(read()), list(read_topic(kafka_settings, source.topic))):
        assert [record.value for record in records] == values
        assert list(records[4].headers) == [("gr\ufffd\ufffde", b"1")]


def test_a_writer_splits_large_outputs_and_is_fenced_by_the_next(kafka_settings):
    prepare_topics(kafka_settings)
    names = Names.of(kafka_settings)
    answers = [(b"case", b"%099d" % number) for number in range(100)]

    async def write():
        old, new = (Writer(kafka_settings, names, 1, batch_bytes=1000) for _ in range(2))
        await old.start()
        await old.commit(Outputs(predictions=answers), (b"!own", b"1"))
        await new.start()
        with pytest.raises(errors.KafkaError):
            await old.commit(Outputs(predictions=answers), (b"!own", b"2"))
        await asyncio.gather(old.close(), new.close())

    run(write())
    stored = read_topic(kafka_settings, names.predictions)
    assert [(record.key, record.value) for record in stored] == answers


def test_a_producer_with_unsent_records_is_abandoned_in_an_outage():
    async def abandon_in_outage():
        with embedded_broker() as address:
            producer = AIOKafkaProducer(bootstrap_servers=address, transactional_id="test")
            await producer.start()
            await producer.partitions_for("topic")
        await producer.begin_transaction()
        await producer.send("topic", b"never sent")
        await abandon(producer)
        return producer._sender.sender_task.done()

    assert run(abandon_in_outage())


def test_a_transaction_that_follows_closely_waits_only_briefly():
    sender = SimpleNamespace(_retry_backoff=0.1, _txn_manager=SimpleNamespace(txn_partitions=set()))
    busy = SimpleNamespace(errors=[("topic", [(0, errors.ConcurrentTransactions.errno)])])
    assert AddPartitionsToTxnHandler(sender, []).handle_response(busy) < 0.005


def test_traffic_of_many_rounds_passes_between_two_slices():
    async def traffic():
        for _ in range(20):
            await asyncio.sleep(0)

    async def slices():
        request = asyncio.create_task(traffic())
        await let_traffic_pass()
        return request.done()

    assert run(slices())
