"""Sending to a topic so that no failure goes unnoticed."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from monitor.config import Settings
from monitor.kafka.clients import producer
from monitor.kafka.survey import explaining_failures

# kafka-python's buffer has no limit of its own.
MAX_PENDING = 20_000
MAX_PENDING_BYTES = 32 * 2**20
# How long a message is tried again: enough to outlast a broker's restart.
DELIVERY_SECONDS = 120


class Sender:
    def __init__(self, client: Any, topic: str) -> None:
        self._client = client
        self._topic = topic
        self._pending: deque[tuple[Any, int]] = deque()  # a future and its message's size
        self._pending_bytes = 0

    def __call__(
        self,
        key: bytes,
        value: bytes,
        partition: int | None = None,
        headers: list[tuple[str, bytes]] | None = None,
    ) -> None:
        pending = self._pending
        pending.append((self._client.send(self._topic, value, key, headers, partition), len(value)))
        self._pending_bytes += len(value)
        while pending and (
            pending[0][0].is_done
            or len(pending) > MAX_PENDING
            or self._pending_bytes > MAX_PENDING_BYTES
        ):
            self._confirm_oldest()

    def flush(self) -> None:
        while self._pending:
            self._confirm_oldest()

    def _confirm_oldest(self) -> None:
        future, size = self._pending.popleft()
        self._pending_bytes -= size
        future.get(DELIVERY_SECONDS)


@contextmanager
def sender(settings: Settings, topic: str) -> Iterator[Sender]:
    """Yields `send(key, value)`. When the block ends, Kafka has every message, once and in order.

    Otherwise there is a `UserError`, from `send` or at the end.
    """
    with explaining_failures(settings):
        client = producer(settings, linger_ms=5, batch_size=256 * 1024)
        try:
            yield (send := Sender(client, topic))
            send.flush()
        finally:
            # After a failure or Ctrl-C, closing must not wait for a broker that is gone.
            client.close(timeout=0)
