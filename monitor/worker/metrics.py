"""The worker's Prometheus metrics. The engine's own counts are read only when they are scraped."""

import time
from collections.abc import Callable, Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from monitor.engine import Engine

LATENCY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600)
INCIDENT_KINDS = ("input_deleted", "input_recreated", "input_truncated", "state_deleted")
ENGINE_COUNTS = {
    "duplicates": "Events that repeated an earlier one.",
    "filtered": "Messages that the mapping left out.",
    "forwarded": "Events passed to the partition of their case.",
    "late": "Events that were put back into time order.",
    "backfilled": "Cases loaded by aston backfill.",
    "deleted": "Deletions of a case by its source.",
    "ended": "Cases that ended.",
    "expired": "Cases that were idle for too long.",
    "unknown_activities": "Events whose activity the model does not know.",
    "alerts_raised": "Alerts raised.",
    "alerts_cleared": "Alerts cleared.",
}


class Meters:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        disable_created_metrics()  # type: ignore[no-untyped-call]

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"aston_{name}", meaning, labels, registry=registry)

        self.failures = counter("claims_repeated", "Failures that made a partition start again.")
        self.refusals = counter("models_refused", "Model versions that could not be loaded.")
        self.incidents = counter("incidents", "Times that Kafka had lost needed records.", "kind")
        for kind in INCIDENT_KINDS:
            self.incidents.labels(kind)
        self._predictions = counter("predictions", "Predictions committed.")
        self._transactions = counter("transactions", "Transactions committed.")
        self._latency = Histogram(
            "aston_latency_seconds",
            "From the Kafka timestamp of a transaction's first event to its commit.",
            buckets=LATENCY_BUCKETS,
            registry=registry,
        )

    def committed(self, predictions: int, first_event_ms: int | None) -> None:
        self._transactions.inc()
        self._predictions.inc(predictions)
        if first_event_ms is not None:
            self._latency.observe(max(0, time.time() - first_event_ms / 1000))


class EngineCollector(Collector):
    def __init__(self, engine: Engine, lags: Callable[[], dict[int, int]]) -> None:
        self._engine = engine
        self._lags = lags

    def collect(self) -> Iterator[Metric]:
        engine, predictor = self._engine, self._engine.predictor
        for name, meaning in ENGINE_COUNTS.items():
            yield CounterMetricFamily(f"aston_{name}", meaning, engine.counts[name])
        yield CounterMetricFamily("aston_cache_hits", "Cases found encoded.", predictor.hits)
        yield CounterMetricFamily("aston_cache_misses", "Cases encoded anew.", predictor.misses)
        yield GaugeMetricFamily("aston_open_cases", "Open cases held.", engine.open_cases())

        rejected = CounterMetricFamily("aston_rejected", "Messages rejected.", labels=["reason"])
        for reason, count in dict(engine.rejections).items():
            rejected.add_metric([reason], count)
        yield rejected

        lag = GaugeMetricFamily(
            "aston_lag", "Input offsets not yet answered.", labels=["partition"]
        )
        for partition, offsets in self._lags().items():
            lag.add_metric([str(partition)], offsets)
        yield lag

        model = GaugeMetricFamily("aston_model_info", "The model that serves.", labels=["version"])
        model.add_metric([engine.version], 1)
        yield model
