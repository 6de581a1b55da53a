"""What a log holds: the figures of the paper's Table 2, and how its cases end."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, median
from typing import Self

from model.events import SECOND, Trace, has_lifecycles, label


@dataclass(frozen=True)
class Spread:
    mean: float
    median: float
    max: float

    @classmethod
    def of(cls, values: list[float]) -> Self:
        return cls(fmean(values), median(values), max(values)) if values else cls(0, 0, 0)


@dataclass(frozen=True)
class Ending:
    activity: str
    finished: int
    unfinished: int


@dataclass(frozen=True)
class Summary:
    cases: int
    unfinished: int
    events: int
    activities: int
    resources: int
    variants: int
    first_time: int
    last_time: int
    case_length: Spread
    case_seconds: Spread
    pause_seconds: Spread  # from one event of a case to its next
    endings: list[Ending]  # the most frequent first


def summarise(traces: list[Trace]) -> Summary:
    with_lifecycle = has_lifecycles(traces)
    variants: Counter[tuple[str, ...]] = Counter()
    ends: Counter[tuple[str, bool]] = Counter()
    for trace in traces:
        variant = tuple(label(event, with_lifecycle) for event in trace.events)
        variants[variant] += 1
        ends[variant[-1], trace.finished] += 1
    last_activities = dict.fromkeys(activity for activity, _ in ends)
    endings = [Ending(name, ends[name, True], ends[name, False]) for name in last_activities]
    cases = [trace.events for trace in traces]
    return Summary(
        cases=len(cases),
        unfinished=sum(ending.unfinished for ending in endings),
        events=sum(map(len, cases)),
        activities=len(set().union(*variants)),
        resources=len({event.resource for events in cases for event in events} - {None}),
        variants=len(variants),
        first_time=min(events[0].time for events in cases),
        last_time=max(events[-1].time for events in cases),
        case_length=Spread.of([len(events) for events in cases]),
        case_seconds=Spread.of([(events[-1].time - events[0].time) / SECOND for events in cases]),
        pause_seconds=Spread.of(
            [(b.time - a.time) / SECOND for events in cases for a, b in pairwise(events)]
        ),
        endings=sorted(endings, key=lambda ending: (-ending.finished, -ending.unfinished)),
    )
