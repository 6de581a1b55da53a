"""What the trainer tells Prometheus and its probes."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge

from monitor.model_reports import ModelReport

STALLED_SECONDS = 300


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.obstacle: str | None = "reading the topics"  # why the trainer is not ready
        self._progressed = time.monotonic()
        self._versions: set[str] = set()
        self._similarity = self._gauge(
            "live_similarity", "Rolling similarity of published suffixes to the truth.", "model"
        )
        self._next_activity = self._gauge(
            "live_next_activity", "Rolling share of right next activities.", "model"
        )
        self._drifts = self._counter("drifts", "Falls in live accuracy.")
        self._decisions = self._counter("gate_decisions", "Challengers judged.", "verdict")
        self.cases = self._counter(
            "trainer_cases", "Finished cases read. Only the kind ended is learnt from.", "kind"
        )
        self.unreadable = self._counter("trainer_unreadable", "Messages that no worker wrote.")
        self.failures = self._counter("trainer_failures", "Failures of Kafka, store or training.")
        self.window = self._gauge("trainer_window_cases", "Finished cases to learn from.")
        self.training = self._gauge("trainer_training", "1 while a challenger is being made.")
        self.rounds = self._counter("trainer_rounds", "Times the topics were read to their end.")

    def progressed(self) -> None:
        self._progressed = time.monotonic()

    def trouble(self) -> str | None:
        silent = time.monotonic() - self._progressed
        return f"no progress for {silent:.0f} s" if silent > STALLED_SECONDS else None

    def record(self, report: ModelReport) -> None:
        if report["type"] == "accuracy":
            self._versions.add(report["model"])
            self._similarity.labels(report["model"]).set(report["similarity"])
            self._next_activity.labels(report["model"]).set(report["next_activity"])
        elif report["type"] == "drift":
            self._drifts.inc()
        else:
            self._decisions.labels(report["verdict"]).inc()

    def keep_versions(self, versions: list[str]) -> None:
        for version in self._versions.difference(versions):
            self._similarity.remove(version)
            self._next_activity.remove(version)
            self._versions.remove(version)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"aston_{name}", meaning, labels, registry=self.registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"aston_{name}", meaning, labels, registry=self.registry)
