"""How the monitor itself is doing: throughput, lag, rejections, and the trainer's reports."""

import base64
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Hashable
from typing import Any

from model.events import format_time
from monitor.messages import RejectedMessage
from monitor.model_reports import ModelReport

BUCKET_SECONDS = 5
KEPT_SECONDS = 86_400
BARS = 60
REJECTIONS_KEPT = 20
EXCERPT_BYTES = 300
REPEATS_KEPT = 100_000
REPORTS_KEPT = {"accuracy": 600, "drift": 50, "decision": 50}


class Series:
    """A figure for each few seconds of the last day."""

    def __init__(self) -> None:
        self._buckets: dict[int, int] = {}

    def add(self, when: float) -> None:
        self.set(when, self._buckets.get(int(when // BUCKET_SECONDS), 0) + 1)

    def set(self, when: float, value: int) -> None:
        bucket, kept = int(when // BUCKET_SECONDS), KEPT_SECONDS // BUCKET_SECONDS
        self._buckets[bucket] = value
        if len(self._buckets) > 2 * kept:
            self._buckets = dict(sorted(self._buckets.items())[-kept:])

    def bars(self, start: int, width: int) -> list[list[int]]:
        """The figures within each bar. Times are multiples of the bucket."""
        size, first = width // BUCKET_SECONDS, start // BUCKET_SECONDS
        bars = (range(begin, begin + size) for begin in range(first, first + BARS * size, size))
        return [[self._buckets[each] for each in bar if each in self._buckets] for bar in bars]


class Health:
    def __init__(self) -> None:
        self.predictions, self.rejections, self.lags = Series(), Series(), Series()
        self.unreadable: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._rejected: deque[dict[str, Any]] = deque(maxlen=REJECTIONS_KEPT)
        self._reports: dict[str, list[ModelReport]] = {kind: [] for kind in REPORTS_KEPT}
        self._seen: OrderedDict[Hashable, None] = OrderedDict()

    def add_rejection(self, message: RejectedMessage, when: float) -> None:
        source = message["source"]
        excerpt = base64.b64decode(message["value_base64"][: 4 * EXCERPT_BYTES // 3])
        if source and not self._is_new((source["partition"], source["offset"])):
            return
        self.rejections.add(when)
        self._reasons[message["reason"]] += 1
        self._rejected.appendleft(
            {key: message[key] for key in ("reason", "detail", "source")}
            | {"time": _iso(when), "excerpt": excerpt.decode(errors="replace")}
        )

    def add_report(self, report: ModelReport) -> None:
        kind = report["type"]
        if kind in self._reports and self._is_new((kind, report["time"], report.get("model"))):
            reports = self._reports[kind]
            reports.append(report)
            if (extra := len(reports) - REPORTS_KEPT[kind]) > 0 and kind == "accuracy":
                # Thinning the older half keeps the whole story in view, ever coarser.
                del reports[1 : len(reports) // 2 : 2]
            elif extra > 0:
                del reports[0]

    def forget_rejections(self) -> None:
        self._reasons.clear()
        self._rejected.clear()
        self._seen.clear()

    def view(self, window: int) -> dict[str, Any]:
        width = window // BARS
        start = (int(time.time()) // width + 1 - BARS) * width
        series = (self.predictions, self.rejections, self.lags)
        return {
            "bar_seconds": width,
            "bars": [
                {
                    "time": _iso(start + number * width),
                    "predictions": sum(predictions),
                    "rejections": sum(rejections),
                    "lag": max(lags, default=None),
                }
                for number, (predictions, rejections, lags) in enumerate(
                    zip(*(each.bars(start, width) for each in series), strict=True)
                )
            ],
            "rejections": {
                "reasons": dict(self._reasons.most_common()),
                "latest": [*self._rejected],
            },
            "unreadable": self.unreadable,
            **self._reports,
        }

    def _is_new(self, identity: Hashable) -> bool:
        is_new = identity not in self._seen
        self._seen[identity] = None
        if len(self._seen) > REPEATS_KEPT:
            self._seen.popitem(last=False)
        return is_new


def _iso(seconds: float) -> str:
    return format_time(round(seconds * 1000) * 1000)
