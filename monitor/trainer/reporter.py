"""Publishing reports: on `aston.models`, as metrics and in the log."""

from collections import deque

import structlog
from kafka import KafkaProducer

from monitor.messages import encode
from monitor.model_reports import ModelReport
from monitor.trainer.metrics import Metrics

log = structlog.get_logger(__name__)

SEND_SECONDS = 60
TRAINING_BEGINS = "Training a new model"
HEADLINES = {"drift": "Live accuracy has fallen", "decision": "A new model was judged"}


class Reporter:
    """A report that Kafka does not take waits for the next `flush`."""

    def __init__(self, writer: KafkaProducer, topic: str, metrics: Metrics) -> None:
        self._writer, self._topic, self._metrics = writer, topic, metrics
        self._unsent: deque[ModelReport] = deque(maxlen=10_000)

    def add(self, report: ModelReport) -> None:
        self._unsent.append(report)
        self._metrics.record(report)
        if headline := HEADLINES.get(report["type"]):
            plain = {key for key in report if key not in ("schema", "type", "time", "began")}
            log.info(headline, **{key: value for key, value in report.items() if key in plain})

    def flush(self) -> None:
        while self._unsent:
            report = self._unsent[0]
            sent = self._writer.send(self._topic, key=report["type"].encode(), value=encode(report))
            sent.get(timeout=SEND_SECONDS)
            self._unsent.popleft()
