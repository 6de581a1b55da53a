"""The latest finished cases, each once."""

from typing import NamedTuple

import msgspec

from model.events import Trace
from monitor.store.trained_cases import case_key

# A second bound, for cases of thousands of events or with large attributes.
BYTES_PER_CASE = 16_000
SLACK = 1.25  # trimming sorts, so it is put off until the window is this much too large

Name = tuple[str, str | None]  # a case's id and run


class Entry(NamedTuple):
    arrived: float  # seconds since the epoch, by Kafka's record
    trace: Trace
    name: Name
    size: int


class Window:
    def __init__(self, capacity: int) -> None:
        self.whole = True  # whether it still holds every case that has finished in the stream
        self._capacity = capacity
        self._entries: dict[bytes, Entry] = {}
        self._keys: dict[Name, bytes] = {}
        self._size = 0

    def __len__(self) -> int:
        return min(len(self._entries), self._capacity)

    def add(self, trace: Trace, run: str | None, arrived: float) -> None:
        """A case replaces its earlier form. One that a replay brings again changes nothing."""
        key, name = case_key(trace), (trace.case_id, run)
        if (twin := self._entries.get(key)) and twin.trace == trace:
            return
        self.discard(*name)
        self._remove(key)
        entry = Entry(arrived, trace, name, len(msgspec.json.encode(trace)))
        self._entries[key], self._keys[name] = entry, key
        self._size += entry.size
        if self._exceeds(self._capacity * SLACK):
            self._trim()

    def discard(self, case_id: str, run: str | None) -> None:
        if key := self._keys.get((case_id, run)):
            self._remove(key)

    def forget_before(self, moment: float, spare: int) -> None:
        """Drop the cases that arrived before this moment, but for the last few of them."""
        earlier = [entry for entry in self.entries() if entry.arrived < moment]
        for entry in earlier[: max(len(earlier) - spare, 0)]:
            self._drop(entry)

    def entries(self) -> list[Entry]:
        """In order of arrival, whatever the order in which the partitions were read."""
        self._trim()
        return self._ordered()

    def _ordered(self) -> list[Entry]:
        return sorted(self._entries.values(), key=lambda entry: entry.arrived)

    def _trim(self) -> None:
        for entry in self._ordered():
            if not self._exceeds(self._capacity):
                break
            self._drop(entry)

    def _exceeds(self, cases: float) -> bool:
        return len(self._entries) > cases or self._size > cases * BYTES_PER_CASE

    def _drop(self, entry: Entry) -> None:
        self.discard(*entry.name)
        self.whole = False

    def _remove(self, key: bytes) -> None:
        if entry := self._entries.pop(key, None):
            del self._keys[entry.name]
            self._size -= entry.size
