"""Rolling live accuracy for each version, and drift in it."""

from collections import deque

from river.drift import ADWIN

from monitor.model_reports import AccuracyReport, DriftReport, report_time
from monitor.trainer.scoring import Tally

VERSIONS_KEPT = 10
CHECK_EVERY = 8  # cases


class LiveAccuracy:
    def __init__(self, rolling_cases: int) -> None:
        self._rolling_cases = rolling_cases
        self._tallies: dict[str, deque[Tally]] = {}  # the version scored longest ago first
        self._changed: set[str] = set()
        # One detector for all versions: a new version's first scores are of cases about to end,
        # which are easy, so a detector of its own would see every version decline.
        self._detector = ADWIN(clock=CHECK_EVERY)

    @property
    def versions(self) -> list[str]:
        return list(self._tallies)

    def add(self, case: dict[str, Tally], ended: float) -> DriftReport | None:
        for version, tally in case.items():
            tallies = self._tallies.pop(version, None) or deque(maxlen=self._rolling_cases)
            tallies.append(tally)
            self._tallies[version] = tallies
            self._changed.add(version)
        for version in self.versions[:-VERSIONS_KEPT]:
            del self._tallies[version]
        before = self._detector.estimation
        self._detector.update(_mean(list(case.values())))
        if not self._detector.drift_detected or self._detector.estimation >= before:
            return None
        latest = self.versions[-1]
        return {
            "schema": 1,
            "type": "drift",
            "time": report_time(ended),
            "model": latest,
            "before": round(before, 4),
            "after": round(self._detector.estimation, 4),
        }

    def reports(self, now: float) -> list[AccuracyReport]:
        """One for each version that has been scored since the last call."""
        changed, self._changed = self._changed, set()
        return [self._report(version, now) for version in self._tallies if version in changed]

    def _report(self, version: str, now: float) -> AccuracyReport:
        tallies = list(self._tallies[version])
        predictions = sum(tally.predictions for tally in tallies)
        return {
            "schema": 1,
            "type": "accuracy",
            "time": report_time(now),
            "model": version,
            "cases": len(tallies),
            "predictions": predictions,
            "similarity": round(_mean(tallies), 4),
            "next_activity": round(sum(tally.next_right for tally in tallies) / predictions, 4),
        }


def _mean(tallies: list[Tally]) -> float:
    return sum(tally.similarity for tally in tallies) / sum(tally.predictions for tally in tallies)
