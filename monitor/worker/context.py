"""What the partitions of one worker share."""

import asyncio
from dataclasses import dataclass, field

from monitor.config import Settings
from monitor.engine import Engine
from monitor.kafka.names import Names
from monitor.worker.metrics import Meters
from monitor.worker.poller import Poller


@dataclass(frozen=True)
class Context:
    settings: Settings
    names: Names
    partitions: int
    engine: Engine
    poller: Poller
    meters: Meters
    # Held by the one partition that is using the engine.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    # Clear during a rebalance, when a claim might fence the rightful owner.
    settled: asyncio.Event = field(default_factory=asyncio.Event)
