"""Which events of each case are already encoded, within a budget of bytes."""

import msgspec

from model.checkpoint import Checkpoint
from model.events import Event, is_named
from model.features import Span
from model.kernels.encoder import NO_ROW, make_ring


class Encoding(msgspec.Struct, gc=False):
    """A case's handle on the cache. Keep it while the case grows; replace it if its past changes.

    Rows are counted from the first that the cache ever wrote.
    """

    owner: object = None
    length: int = 0
    first_row: int = 0
    last_row: int = NO_ROW
    milestone_at: int | None = None  # the length of the first prefix that holds the milestone


class EncoderCache:
    """Plans the kernels' writes to the ring. A case is encoded anew once a row of it is lost."""

    def __init__(self, checkpoint: Checkpoint, budget: int) -> None:
        self._checkpoint = checkpoint
        milestone = checkpoint.recipe.features.milestone
        self._milestone = () if milestone is None else (milestone,)
        self.hits = self.misses = 0
        row_bytes = sum(array.nbytes for array in make_ring(checkpoint, rows=1))
        self._allocate(max(budget // row_bytes, 1))

    def _allocate(self, rows: int) -> None:
        self.ring, self._rows, self._written = make_ring(self._checkpoint, rows), rows, 0
        self.forget()

    def reserve(self, rows: int) -> None:
        """Makes room for the rows that one prediction reads, even where the budget has none."""
        if rows > self._rows:
            self._allocate(rows)

    def forget(self) -> None:
        self._owner = object()

    def claim(
        self, events: list[Event], length: int, encoding: Encoding, spans: list[Span]
    ) -> tuple[int, int, int]:
        """A job's LAST, NEW and FREE. Adds to `spans` the events that the kernel must encode."""
        if not 0 < length <= len(events):
            raise ValueError(f"a case of {len(events)} events has no prefix of {length}")
        free, known = self._written, encoding.length
        oldest_kept = free + max(length - known, 0) - self._rows
        if encoding.owner is self._owner and encoding.first_row >= oldest_kept:
            self.hits += 1
            last = encoding.last_row % self._rows
        else:
            if length > 1:
                self.misses += 1
            if encoding.owner is not self._owner:
                encoding.owner, encoding.milestone_at = self._owner, None
            encoding.first_row = free
            last, known = NO_ROW, 0
        if length > known:
            spans.append((events, known, length))
            self._written = free + length - known
            encoding.length, encoding.last_row = length, self._written - 1
            if self._milestone and encoding.milestone_at is None:
                found = (n for n in range(known, length) if is_named(events[n], self._milestone))
                encoding.milestone_at = next((n + 1 for n in found), None)
        return last, length - known, free
