"""Choosing finished and open cases so that together they are a fair sample of the process.

Early in a stream only short cases have finished, and the open ones make up for that. Once the
window has dropped cases, adding every open case would err the other way: the window already holds
the long cases that began before its period. So each case that was open when the period began
stands in for one of like age that is open now, and only the open cases left over are added.
In a young stream that is all of them, and in a steady one nearly none.
"""

from collections import Counter
from collections.abc import Callable, Iterable

from model.events import Trace
from monitor.store.trained_cases import case_key

OpenCases = Callable[[], Iterable[Trace]]
# Open cases are cheaper to learn from than finished ones, being shorter.
OPEN_PER_WINDOW_CASE = 4


def cohort(finished: list[Trace], whole: bool, open_cases: OpenCases, window: int) -> list[Trace]:
    """Open cases are gone through twice, so that those not chosen are never all in memory."""
    ended = {case_key(trace): trace for trace in finished}
    beginnings = []
    for trace in open_cases():
        ended.pop(case_key(trace), None)  # it has reopened
        beginnings.append(trace.events[0].time)
    traces = list(ended.values())
    wanted = Counter(beginnings if whole or not traces else _left_over(traces, beginnings))
    limit = OPEN_PER_WINDOW_CASE * window
    share = limit / max(wanted.total(), limit)
    # Both kinds are thinned alike, or the mix would no longer be fair.
    traces = [trace for trace in traces if _lot(trace) < share]
    for trace in open_cases() if wanted else ():
        if wanted[began := trace.events[0].time] > 0 and case_key(trace) not in ended:
            wanted[began] -= 1
            if _lot(trace) < share:
                traces.append(trace)
    return traces


def without_truncated(traces: list[Trace]) -> list[Trace]:
    """With no model to judge, a beginning is implausible if only the earlier cases have it."""
    ordered = sorted(traces, key=lambda trace: trace.events[0].time)
    firsts = {trace.events[0].activity for trace in ordered[len(ordered) // 2 :]}
    return [trace for trace in traces if trace.events[0].activity in firsts]


def _left_over(finished: list[Trace], beginnings: list[int]) -> list[int]:
    """Of the open cases' beginnings, those that no case from before the period stands in for."""
    ends = sorted(trace.events[-1].time for trace in finished)
    stray = len(ends) // 100  # an absurd timestamp must not set the period
    start, now = ends[stray], ends[-1 - stray]
    every = beginnings + [trace.events[0].time for trace in finished]
    ages_then = sorted((start - began for began in every if began < start), reverse=True)
    left = []
    for began in sorted(beginnings, reverse=True):
        if ages_then and ages_then[-1] <= now - began:
            ages_then.pop()
        else:
            left.append(began)
    return left


def _lot(trace: Trace) -> float:
    return int.from_bytes(case_key(trace)[4:]) / 2**32
