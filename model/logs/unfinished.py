"""Which cases of an export were still running when it was made."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from model.events import Trace, is_named

SELDOM = 0.5
PRIOR = 1.0
PAIRS = 20


def mark_unfinished(
    traces: Sequence[Trace], end_activities: frozenset[str] = frozenset(), end: int | None = None
) -> list[Trace]:
    """The traces with `finished` decided anew. `end` is when the log was cut, if that is known."""
    if end_activities:
        finished = [is_named(trace.events[-1], end_activities) for trace in traces]
    else:
        finished = (_chance_finished(traces, end) >= SELDOM).tolist()
    return [Trace(t.case_id, t.events, done) for t, done in zip(traces, finished, strict=True)]


def _chance_finished(traces, end):
    if not traces:
        return np.ones(0)
    if end is None:
        end = max(t.events[-1].time for t in traces)
    result = np.ones(len(traces))
    for depth in (1, 2) if PAIRS else (1,):
        gaps, last = defaultdict(list), defaultdict(list)
        for n, t in enumerate(traces):
            keys = [(e.activity, e.lifecycle) for e in t.events]
            if depth == 2:
                keys = list(zip([None, *keys], keys))
            for key, (a, b) in zip(keys, pairwise(t.events)):
                gaps[key].append(b.time - a.time)
            last[keys[-1]].append(n)
        for key, cases in last.items():
            if depth == 2 and len(gaps[key]) + len(cases) < PAIRS:
                continue
            silences = np.array([end - traces[n].events[-1].time for n in cases])
            result[cases] = _km(np.sort(np.array(gaps[key], np.int64)), silences)
    return result


def _km(gaps, silences):
    waiting = np.arange(len(gaps), 0, -1) + len(silences) - np.searchsorted(np.sort(silences), gaps)
    stays = 1 - 1 / (waiting + PRIOR)
    later = np.append(np.cumprod(stays[::-1])[::-1], 1.0)
    return later[np.searchsorted(gaps, silences, "right")]
