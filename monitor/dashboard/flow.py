"""Running totals over the cases held, for the map of the process."""

from collections import Counter
from itertools import pairwise
from math import log1p
from typing import TypeVar

from monitor.dashboard.case import Case, next_steps

# Chances are summed as whole numbers, so that taking a case away leaves no residue.
SCALE = 10_000

Edge = tuple[str | None, str | None]  # from None is the start; to None is the end
K = TypeVar("K")


class Flow:
    def __init__(self) -> None:
        self.with_lifecycle = False
        self.followed: Counter[Edge] = Counter()
        self.visits: Counter[str] = Counter()
        # How far into their cases the visits lie. Logarithms, so that long loops count for little.
        self.depths: Counter[str] = Counter()  # in SCALE
        self.open: Counter[str] = Counter()
        self.alerting: Counter[str] = Counter()
        self.rules: Counter[str] = Counter()
        self.expected: Counter[Edge] = Counter()  # in SCALE
        self.to_come: Counter[str] = Counter()  # in SCALE

    def count_past(self, case: Case, sign: int, start: int = 0) -> None:
        """Count the case's steps from `start` on, or with a sign of -1 take them away."""
        labels = [step.label(self.with_lifecycle) for step in case.steps[max(start - 1, 0) :]]
        whole = start == 0 and len(case.steps) >= case.position and "partial" not in case.flags
        for edge in pairwise([None, *labels] if whole else labels):
            _add(self.followed, edge, sign)
        for place, name in enumerate(labels[bool(start) :], start):
            _add(self.visits, name, sign)
            _add(self.depths, name, sign * round(SCALE * log1p(place)))

    def count_present(self, case: Case, sign: int) -> None:
        """Count where the case stands and what it is expected to need."""
        here = case.steps[-1].label(self.with_lifecycle)
        if case.outcome == "ended":
            _add(self.followed, (here, None), sign)
        if case.outcome:
            return
        _add(self.open, here, sign)
        if raised := case.alerts and case.alerts.raised:
            _add(self.alerting, here, sign)
            for rule in {alert.rule for alert in raised}:
                _add(self.rules, rule, sign)
        if case.predicted == case.position and (message := case.prediction):
            for name, chance in next_steps(message).items():
                _add(self.expected, (here, name), sign * round(chance * SCALE))
            forecast = message["forecast"]
            chances = forecast["chances"] if forecast else dict.fromkeys(message["suffix"], 1.0)
            for name, chance in chances.items():
                _add(self.to_come, name, sign * round(chance * SCALE))


def _add(totals: Counter[K], key: K, amount: int) -> None:
    if total := totals.get(key, 0) + amount:
        totals[key] = total
    else:
        totals.pop(key, None)
