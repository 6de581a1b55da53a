"""Keeping the log readable while Kafka is in trouble."""

import logging
import time

REPEAT_SECONDS = 30
LIBRARIES = ("aiokafka", "asyncio", "faust", "mode")
# What the libraries log as warnings or errors in the ordinary course of things.
ROUTINE = (
    "Heartbeat failed for group %s because it is rebalancing",
    "Group Coordinator Request failed",
    "OffsetCommit failed for group %s due to group error",
    "Recovery rebalancing again",
    "Missing sensor state",
    "is overlapping",
)


class Throttle(logging.Filter):
    """Each client of each partition reports an outage ten times a second. One line will do."""

    def __init__(self) -> None:
        super().__init__()
        self._logged_at: dict[tuple[str, int, str], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING or not record.name.startswith(LIBRARIES):
            return True
        if any(text in str(record.msg) for text in ROUTINE):
            return False
        # Faust's services all log from one line, so the text's beginning counts too.
        place, now = (record.name, record.lineno, str(record.msg)[:30]), time.monotonic()
        if now < self._logged_at.get(place, -REPEAT_SECONDS) + REPEAT_SECONDS:
            return False
        self._logged_at[place] = now
        return True


def quieten_libraries() -> None:
    for handler in logging.getLogger().handlers:
        handler.addFilter(Throttle())
