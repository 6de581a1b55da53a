"""The synchronous engine: events in, predictions and state changes out. It is handed the time."""

from monitor.engine.engine import Engine
from monitor.engine.outputs import Outputs
from monitor.engine.shard import Shard

__all__ = ["Engine", "Outputs", "Shard"]
