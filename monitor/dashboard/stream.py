"""Server-sent events. All subscribers read one ring of frames, each at its own pace.

So a subscriber that stalls holds no queue of its own and delays nobody. When the ring has moved
past it, it is told so, and goes on from the present.
"""

import asyncio
import secrets
from collections import deque
from collections.abc import AsyncIterator, Callable, Container
from itertools import islice
from typing import Literal, NamedTuple

RING_BYTES = 16 * 1024 * 1024
CHUNK_BYTES = 256 * 1024
PAUSE_SECONDS = 0.1  # between writes to one subscriber, so that a write carries many frames
HEARTBEAT_SECONDS = 2

Kind = Literal["prediction", "alert", "case", "status"]


class Frame(NamedTuple):
    kind: Kind
    case_id: str
    text: bytes


class Ring:
    def __init__(self, capacity: int = RING_BYTES) -> None:
        self.instance = secrets.token_hex(4)  # tells an id from before a restart
        self.count = 0
        self._frames: deque[Frame] = deque()
        self._room = capacity

    def publish(self, kind: Kind, case_id: str, data: bytes) -> None:
        self.count += 1
        text = f"id: {self.instance}-{self.count}\n".encode() + frame(kind, data)
        self._frames.append(Frame(kind, case_id, text))
        self._room -= len(text)
        while self._room < 0:
            self._room += len(self._frames.popleft().text)

    def skip(self) -> None:
        """Give every subscriber a gap: what they were told no longer holds."""
        self.count += 1
        self._room += sum(len(each.text) for each in self._frames)
        self._frames.clear()

    def place_of(self, event_id: str | None) -> int | None:
        """Where a subscriber goes on who last saw this id, if that is one of ours."""
        if not event_id:
            return self.count
        instance, _, number = event_id.partition("-")
        ours = instance == self.instance and number.isdecimal() and len(number) < 20
        return int(number) if ours and int(number) <= self.count else None

    def read(
        self, place: int | None, kinds: Container[Kind], case_id: str | None
    ) -> tuple[int, bytes]:
        """The next place, and the frames up to it that are wanted."""
        if place is None or self.count - place > len(self._frames):
            return self.count, f"id: {self.instance}-{self.count}\n".encode() + frame("gap", b"{}")
        chunk = bytearray()
        for each in reversed(list(islice(reversed(self._frames), self.count - place))):
            place += 1
            if each.kind in kinds and case_id in (None, each.case_id):
                chunk += each.text
                if len(chunk) >= CHUNK_BYTES:
                    break
        return place, bytes(chunk)


def frame(kind: str, data: bytes) -> bytes:
    # JSON has raw line breaks only between its tokens, where they mean nothing.
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), data.translate(None, b"\r\n"))


async def subscription(
    ring: Ring,
    place: int | None,
    kinds: set[Kind],
    case_id: str | None,
    revision: Callable[[], object],
    status: Callable[[], bytes],
) -> AsyncIterator[bytes]:
    clock = asyncio.get_running_loop().time
    told, beat = None, -float("inf")
    while True:
        chunk = b""
        if kinds != {"status"}:
            place, chunk = ring.read(place, kinds, case_id)
        is_due = clock() - beat >= HEARTBEAT_SECONDS
        if "status" in kinds and (is_due or revision() != told):
            chunk, told, beat = chunk + frame("status", status()), revision(), clock()
        elif is_due:
            chunk, beat = chunk + b": alive\n\n", clock()
        if chunk:
            yield chunk
        await asyncio.sleep(0 if len(chunk) >= CHUNK_BYTES else PAUSE_SECONDS)
