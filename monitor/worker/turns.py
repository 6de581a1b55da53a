"""Sharing one thread between the engine's work and Kafka's traffic."""

import asyncio

MAX_ROUNDS = 100


async def let_traffic_pass() -> None:
    """Yield until the event loop has nothing else to run.

    A request to Kafka takes about ten rounds of the loop. With one round between two slices of
    work, a transaction would last thirty slices.
    """
    ready = asyncio.get_running_loop()._ready  # type: ignore[attr-defined]
    for _ in range(MAX_ROUNDS):
        await asyncio.sleep(0)
        if not ready:
            return
