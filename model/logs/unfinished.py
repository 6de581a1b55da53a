"""Which cases of an export were still running when it was made.

A case is unfinished if other cases that stood at the same step, and had been quiet for as long as
it has at the log's end, mostly went on. So an old case is finished wherever it stopped, and a
recent one is finished if it stopped where cases usually do.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from model.events import Trace, is_named

# Imagined cases that ended at each step: this many, and this share of those that stopped there.
# They keep a handful of cases that went on, or were reopened, from deciding for all the rest.
PRIOR_CASES = 2
PRIOR_SHARE = 0.15
# The step before the last counts too, where the log has the pair this often.
MIN_PAIRS = 20


def mark_unfinished(
    traces: Sequence[Trace], end_activities: frozenset[str] = frozenset(), end: int | None = None
) -> list[Trace]:
    """The traces with `finished` decided anew. `end` is when the log was cut, if that is known."""
    if end_activities or not traces:
        finished = [is_named(trace.events[-1], end_activities) for trace in traces]
    else:
        finished = (_chances_of_having_ended(traces, end) >= 0.5).tolist()
    return [Trace(t.case_id, t.events, done) for t, done in zip(traces, finished, strict=True)]


def _chances_of_having_ended(traces: Sequence[Trace], end: int | None) -> NDArray[np.float64]:
    last_times = np.array([trace.events[-1].time for trace in traces])
    silences = np.maximum((end_of_log(traces) if end is None else end) - last_times, 0)
    chances = np.ones(len(traces))
    for pairs in (False, True):
        for cases, pauses in _by_last_step(traces, pairs):
            if not pairs or len(cases) + len(pauses) >= MIN_PAIRS:
                chances[cases] = _chances_of_no_more(np.sort(pauses), silences[cases])
    return chances


def end_of_log(traces: Sequence[Trace]) -> int:
    """The last event's time, but for a few that are mistyped far into the future."""
    start = min(trace.events[0].time for trace in traces)
    latest = np.sort([trace.events[-1].time for trace in traces])[-(len(traces) // 50 + 1) :]
    leaps = np.flatnonzero(np.diff(latest) > latest[:-1] - start)
    return int(latest[leaps[0] if len(leaps) else -1])


def _by_last_step(traces: Sequence[Trace], pairs: bool) -> Iterator[tuple[list[int], list[int]]]:
    """For each step: the cases that stop there, and the pauses of those that went on from it."""
    stopped: dict[Hashable, list[int]] = defaultdict(list)
    pauses: dict[Hashable, list[int]] = defaultdict(list)
    for number, trace in enumerate(traces):
        events = trace.events
        steps: list[Hashable] = [(event.activity, event.lifecycle) for event in events]
        if pairs:
            steps = list(zip([None, *steps], steps, strict=False))
        for step, event, following in zip(steps, events, events[1:], strict=False):
            pauses[step].append(following.time - event.time)
        stopped[steps[-1]].append(number)
    return ((cases, pauses[step]) for step, cases in stopped.items())


def _chances_of_no_more(
    pauses: NDArray[np.int64], silences: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Kaplan-Meier: the chance that no event ever follows, given each silence so far."""
    still_silent = len(silences) - np.searchsorted(np.sort(silences), pauses)
    waiting = np.arange(len(pauses), 0, -1) + still_silent
    stays = 1 - 1 / (waiting + PRIOR_CASES + PRIOR_SHARE * len(silences))
    stays_for_good = np.append(np.cumprod(stays[::-1])[::-1], 1.0)
    return stays_for_good[np.searchsorted(pauses, silences, side="right")]
