"""Which cases a model has learnt from."""

from collections.abc import Iterable
from hashlib import blake2b

from model.events import Trace

KEY_BYTES = 8
# A model that is refreshed for years forgets its oldest cases, and so may its record of them.
MAX_INHERITED = 200_000


def case_key(trace: Trace) -> bytes:
    """Stays the same while a case grows, and differs between cases that reuse one id."""
    name = f"{trace.events[0].time} {trace.case_id}"
    return blake2b(name.encode(errors="surrogatepass"), digest_size=KEY_BYTES).digest()


class TrainedCases:
    """`trace in cases` says whether a model was trained on that case, or on its beginning."""

    def __init__(self, keys: bytes = b"") -> None:
        starts = range(0, len(keys), KEY_BYTES)
        self._keys = dict.fromkeys(keys[start : start + KEY_BYTES] for start in starts)

    def __contains__(self, trace: Trace) -> bool:
        return case_key(trace) in self._keys

    def __bytes__(self) -> bytes:
        return b"".join(self._keys)

    def extended(self, traces: Iterable[Trace]) -> "TrainedCases":
        """The record of a model that goes on from this one's weights."""
        added = dict.fromkeys(map(case_key, traces))
        inherited = [key for key in self._keys if key not in added]
        return TrainedCases(b"".join([*inherited[-MAX_INHERITED:], *added]))
