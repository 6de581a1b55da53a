"""librdkafka's in-process cluster, for the demo and quick tests, and what is odd about it.

It drops what exceeds 5 MiB in a partition, compacts nothing, and has no administration: a topic
appears with four partitions when it is first asked for.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

# It never wakes a waiting fetch, so readers must not wait long.
FETCH_WAIT_MS = 5
# Its commit markers carry a wrong checksum.
READER_OPTIONS = {"fetch_max_wait_ms": FETCH_WAIT_MS, "check_crcs": False}
# kafka-python cannot negotiate versions with it.
API_VERSION = (2, 3)
CLUSTER_ID_PREFIX = "mockCluster"


@contextmanager
def embedded_broker() -> Iterator[str]:
    """Yields the broker's address, a random loopback port. Any process may connect to it."""
    from confluent_kafka import Producer

    host = Producer(
        {"test.mock.num.brokers": 1, "log_level": 3}, logger=logging.getLogger(__name__)
    )
    try:
        (broker,) = host.list_topics(timeout=60).brokers.values()
        yield f"{broker.host}:{broker.port}"
    finally:
        host.close()
