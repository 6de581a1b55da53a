"""Which cases of an export were still running when it was made.

A case is unfinished if other cases that stood at the same step, and had been quiet for as long as
it has at the log's end, mostly went on. So an old case is finished wherever it stopped, and a
recent one is finished if it stopped where cases usually do. A recent case that stopped where older
ones hardly ever ended is stuck, and unfinished, even if no other case has waited there so long.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from model.events import Trace, is_named

# Imagined cases that ended at each step: this many, and this share of those that stopped there.
# They keep a handful of cases that went on, or were reopened, from deciding for all the rest.
PRIOR_CASES = 2
PRIOR_SHARE = 0.15
# The step before the last counts too, where the log has the pair this often.
MIN_PAIRS = 20
RECENT_SHARE = 0.1  # of the log's span
SELDOM = 0.01  # of the older cases
MIN_WENT_ON = 3

Step = tuple[str, str | None]  # activity and lifecycle
Pair = tuple[Step | None, Step]


def mark_unfinished(
    traces: Sequence[Trace], end_activities: frozenset[str] = frozenset(), end: int | None = None
) -> list[Trace]:
    """The traces with `finished` decided anew. `end` is when the log was cut, if that is known."""
    if end_activities or not traces:
        finished = [is_named(trace.events[-1], end_activities) for trace in traces]
    else:
        finished = [chance >= 0.5 for chance in _chances_of_having_ended(traces, end)]
    return [Trace(t.case_id, t.events, done) for t, done in zip(traces, finished, strict=True)]


def end_of_log(traces: Sequence[Trace]) -> int:
    """The last event's time, but for a few that are mistyped far into the future."""
    start = min(trace.events[0].time for trace in traces)
    latest = sorted(trace.events[-1].time for trace in traces)[-(len(traces) // 50 + 1) :]
    leaps = (time for time, following in pairwise(latest) if following - time > time - start)
    return next(leaps, latest[-1])


def _chances_of_having_ended(traces: Sequence[Trace], end: int | None) -> list[float]:
    end = end_of_log(traces) if end is None else end
    silences = [max(end - trace.events[-1].time, 0) for trace in traces]
    stopped, pauses = _by_last_pair(traces)
    stopped_at: dict[Step, list[int]] = defaultdict(list)
    pauses_at: dict[Step, list[int]] = defaultdict(list)
    for pair in stopped.keys() | pauses.keys():
        stopped_at[pair[1]] += stopped.get(pair, ())
        pauses_at[pair[1]] += pauses[pair]
    groups = [(cases, pauses_at[step]) for step, cases in stopped_at.items() if cases]
    groups += [
        (cases, pauses[pair])
        for pair, cases in stopped.items()
        if len(cases) + len(pauses[pair]) >= MIN_PAIRS
    ]
    chances = [1.0] * len(traces)
    for cases, went_on in groups:
        cases.sort(key=silences.__getitem__, reverse=True)
        found = _chances_of_no_more(sorted(went_on), [silences[case] for case in cases])
        for case, chance in zip(cases, found, strict=True):
            chances[case] = chance
    recent = RECENT_SHARE * (end - min(trace.events[0].time for trace in traces))
    older = sum(silence > recent for silence in silences)
    for step, cases in stopped_at.items():
        stuck = [case for case in cases if silences[case] <= recent]
        passed = len(pauses_at[step])
        is_seldom = len(cases) - len(stuck) < SELDOM * min(older, passed)
        if is_seldom and passed >= max(len(stuck), MIN_WENT_ON):
            for case in stuck:
                chances[case] = 0.0
    return chances


def _by_last_pair(traces: Sequence[Trace]) -> tuple[dict[Pair, list[int]], dict[Pair, list[int]]]:
    """For each pair of steps: the cases that stop there, and the pauses of those that went on."""
    stopped: dict[Pair, list[int]] = defaultdict(list)
    pauses: dict[Pair, list[int]] = defaultdict(list)
    for number, trace in enumerate(traces):
        first = trace.events[0]
        pair: Pair = (None, (first.activity, first.lifecycle))
        for event, following in pairwise(trace.events):
            pauses[pair].append(following.time - event.time)
            pair = (pair[1], (following.activity, following.lifecycle))
        stopped[pair].append(number)
    return stopped, pauses


def _chances_of_no_more(pauses: list[int], silences: list[int]) -> Iterator[float]:
    """Kaplan-Meier: the chance that no event ever follows, for each silence, longest first."""
    imagined = PRIOR_CASES + PRIOR_SHARE * len(silences)
    chance, longer = 1.0, 0
    for still_silent, silence in enumerate(silences):
        # Each pause from this silence to the one before counts 1 - 1 / waiting. That telescopes.
        waiting = imagined + still_silent + longer
        longer = len(pauses) - bisect_right(pauses, silence)
        chance *= waiting / (imagined + still_silent + longer)
        yield chance
