"""Traces as flat arrays with one row for each event, which is also one for each prefix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model.events import Trace
from model.features import ACTIVITY, END, Features
from model.logs.unfinished import end_of_log
from model.remaining import goal_of, seconds_until

LONGEST = 10_000  # of a longer case only the beginning is taught
HORIZON = 256  # and of a longer suffix, or a case would cost its length squared
RAREST = 0.1  # bounds the weight of an event that few cases were old enough to show


@dataclass(frozen=True)
class Examples:
    starts: NDArray[np.int64]  # [cases]
    lengths: NDArray[np.int64]  # [cases]
    cases: NDArray[np.int64]  # [events], like all below
    ids: NDArray[np.int32]
    floats: NDArray[np.float32]
    following: NDArray[np.int64]  # the next activity, or END
    unseen: NDArray[np.bool_]  # the case goes on, but with what is not known
    choice_weights: NDArray[np.float32]  # of `following` among the activities; 0 if it is none
    remaining: NDArray[np.float64]  # seconds; for an unfinished case, those seen so far
    visible: NDArray[np.float64]  # the longest remaining time that the log could have shown
    reached: NDArray[np.bool_]  # the end or the milestone is in the prefix

    @property
    def positions(self) -> NDArray[np.int64]:
        """Of each event in its case, from 0."""
        return np.arange(len(self.cases)) - self.starts[self.cases]

    @property
    def suffix_steps(self) -> NDArray[np.int64]:
        """How many steps are taught from each event on, the end among them."""
        return (self.lengths[self.cases] - self.positions).clip(max=HORIZON)


@dataclass(frozen=True)
class Window:
    """What a log with unfinished cases could see: each case up to the log's last moment."""

    end: int
    ages: NDArray[np.int64]  # of all cases at that moment, sorted

    @classmethod
    def of(cls, traces: list[Trace]) -> "Window | None":
        if all(trace.finished for trace in traces):
            return None
        end = end_of_log(traces)
        return cls(end, np.sort([max(end - trace.events[0].time, 0) for trace in traces]))

    def step_weights(self, trace: Trace) -> NDArray[np.float64]:
        """Slow steps are cut off more often than quick ones, so those that were seen count more."""
        ages = [min(event.time, self.end) - trace.events[0].time for event in trace.events]
        watched = len(self.ages) - np.searchsorted(self.ages, ages)
        return 1 / np.maximum(watched[1:] / watched[:-1], RAREST)


def examples_of(
    traces: list[Trace], features: Features, milestone: str | None, window: Window | None
) -> Examples:
    lengths = np.array([min(len(trace.events), LONGEST) for trace in traces])
    starts = np.cumsum(lengths) - lengths
    ids, floats = features.encode([(t.events, 0, n) for t, n in zip(traces, lengths, strict=True)])
    last = starts + lengths - 1
    following = np.roll(ids[:, ACTIVITY], -1).astype(np.int64)
    following[last] = END
    unseen = np.zeros(len(ids), np.bool_)
    unseen[last] = [not trace.finished or len(trace.events) > LONGEST for trace in traces]

    weights, remaining = np.ones(len(ids), np.float32), np.zeros(len(ids))
    visible, reached = np.full(len(ids), np.inf), np.zeros(len(ids), np.bool_)
    for trace, start, length in zip(traces, starts, lengths, strict=True):
        rows = slice(start, start + length)
        if window:
            weights[rows][:-1] = window.step_weights(trace)[: length - 1]
            visible[rows] = remaining[rows] = seconds_until(trace, window.end)[:length]
        if (goal := goal_of(trace, milestone)) is not None:
            remaining[rows] = seconds_until(trace, trace.events[goal].time)[:length]
            reached[rows][goal:] = True
    weights[last] = 0
    cases = np.repeat(np.arange(len(traces)), lengths)
    return Examples(
        starts, lengths, cases, ids, floats, following, unseen, weights, remaining, visible, reached
    )
