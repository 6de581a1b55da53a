"""Brokers for tests: a pytest plugin. A test that asks for one is marked `kafka`."""

import os
import uuid

import pytest

from monitor.config import Settings
from monitor.kafka.clients import admin
from monitor.kafka.embedded import embedded_broker
from monitor.kafka.local import LocalKafka, missing_tools


def create_topic(settings, name, partitions, configs=None):
    """As another team would, before the monitor comes."""
    topic = {"num_partitions": partitions, "replication_factor": 1, "configs": configs or {}}
    with admin(settings) as client:
        client.create_topics({name: topic}, wait_for_metadata=True)


def pytest_itemcollected(item):
    if {"broker", "local_kafka"} & set(getattr(item, "fixturenames", ())):
        item.add_marker("kafka")


@pytest.fixture(scope="session")
def local_kafka(tmp_path_factory):
    """Makes a cluster of the test's own: `with local_kafka(nodes=3) as kafka: kafka.kill(0)`."""
    if missing := missing_tools():
        pytest.skip(f"Apache Kafka needs Java and Maven. Not found: {', '.join(missing)}")
    return lambda **options: LocalKafka(tmp_path_factory.mktemp("kafka"), **options)


@pytest.fixture(scope="session")
def broker(request):
    """The address of an Apache Kafka that all tests share. ASTON_TEST_BROKER may name one."""
    # The secured broker's plain listener lets anyone do anything, which saves starting another.
    return os.environ.get("ASTON_TEST_BROKER") or request.getfixturevalue("secured").kafka.address


@pytest.fixture
def embedded():
    """The address of a fresh embedded broker."""
    with embedded_broker() as address:
        yield address


@pytest.fixture
def namespace():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def kafka_settings(broker, namespace):
    """Default settings, but for the shared broker and a fresh namespace."""
    return Settings(kafka={"brokers": broker, "namespace": namespace})
