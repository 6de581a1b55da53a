"""Ways to divide a log into what is learnt from and what is tested."""

from bisect import bisect_right
from dataclasses import dataclass
from random import Random

import numpy as np

from model.errors import UserError
from model.events import Trace, format_time
from model.logs.unfinished import mark_unfinished

BACKTEST = "backtest"
KNOWN_SHARE = 0.8


@dataclass(frozen=True)
class Split:
    fold: str
    train: list[Trace]
    test: list[Trace]
    validation: list[Trace] | None = None  # None: training draws its own from `train`
    cutoff: int | None = None  # only the events after this time are tested

    @property
    def title(self) -> str:
        if self.cutoff is None:
            return f"fold {self.fold}"
        return f"backtest from {format_time(self.cutoff)}"

    @property
    def known(self) -> list[Trace]:
        return self.train + (self.validation or [])

    @property
    def tested_events(self) -> int:
        return sum(len(trace.events) - self.untested(trace) for trace in self.test)

    def untested(self, trace: Trace) -> int:
        """How many events at the start of a test case came too early to be tested."""
        return 0 if self.cutoff is None else _events_by(trace, self.cutoff)


def _events_by(trace: Trace, time: int) -> int:
    return bisect_right(trace.events, time, key=lambda event: event.time)


def backtest(
    traces: list[Trace],
    cutoff: int | None = None,
    end_activities: frozenset[str] = frozenset(),
    ends_are_marked: bool = False,
) -> Split:
    """Train on the log as it would have been exported at the cut-off, and test on the rest.

    That a case had no further event is itself news from the future. So which cases were finished
    is judged afresh from that export, unless the log marks each end as it happens.
    """
    if cutoff is None:
        times = [event.time for trace in traces for event in trace.events]
        cutoff = int(np.quantile(times, KNOWN_SHARE, method="lower"))
    known = [as_of(trace, cutoff) for trace in traces if trace.events[0].time <= cutoff]
    test = [trace for trace in traces if trace.events[-1].time > cutoff]
    if not known or not test:
        raise UserError(
            f"No event comes {'after' if known else 'before'} the cut-off, {format_time(cutoff)}. "
            "Set another with --cutoff, or use --folds 5."
        )
    # A file may list its cases by their last change, which would also tell of the future.
    known.sort(key=lambda trace: (trace.events[0].time, trace.case_id))
    if not ends_are_marked:
        known = mark_unfinished(known, end_activities, end=cutoff)
    return Split(BACKTEST, known, test, cutoff=cutoff)


def as_of(trace: Trace, time: int) -> Trace:
    length = _events_by(trace, time)
    if length == len(trace.events):
        return trace
    return Trace(trace.case_id, trace.events[:length], finished=False)


def cross_validation(traces: list[Trace], folds: int, seed: int) -> list[Split]:
    """Each case is tested in one fold. Which one does not depend on the order of the file."""
    if not 2 <= folds <= len(traces):
        raise UserError(
            f"Cannot make {folds} folds of {len(traces):,} cases: there must be at least two "
            "folds, and a case for each."
        )
    ordered = sorted(traces, key=lambda trace: trace.case_id)
    homes = [index % folds for index in range(len(ordered))]
    Random(seed).shuffle(homes)
    return [
        Split(
            str(fold),
            train=[trace for trace, home in zip(ordered, homes, strict=True) if home != fold],
            test=[trace for trace, home in zip(ordered, homes, strict=True) if home == fold],
        )
        for fold in range(folds)
    ]
