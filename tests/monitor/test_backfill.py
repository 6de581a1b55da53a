"""Switching on beside a running process, on Apache Kafka with a real worker."""

import csv
import json
import re
from itertools import groupby
from pathlib import Path

import msgspec
import pytest

from model.events import Trace, format_time, stream_order
from model.logs.reader import read_log
from model.predictor import Predictor
from model.training import train
from monitor.config import Settings
from monitor.engine.answers import Answerer
from monitor.engine.offline import OfflineRun
from monitor.kafka.names import Names
from monitor.kafka.reading import read_topic
from monitor.kafka.sending import sender
from monitor.kafka.topics import prepare_topics
from monitor.messages import encode
from monitor.store import ModelStore
from tests.commands import aston
from tests.models import quick
from tests.processes import Process
from tests.shards import answer, messages_of
from tests.traces import HOUR


@pytest.fixture(scope="module")
def helpdesk(public_logs, tmp_path_factory):
    defaults = Settings()
    log = read_log(public_logs / "Helpdesk.xes.gz", defaults.log, defaults.events.timezone)
    traces = [
        Trace(t.case_id, [msgspec.structs.replace(e, attributes=None) for e in t.events])
        for t in log.traces
    ]
    models = {"store": str(tmp_path_factory.mktemp("models"))}
    ModelStore(Settings(models=models).models).publish(train(traces, quick(30)), traces)
    return traces, {"models": models, "forecast": {"samples": 8}}


def offline(settings, traces):
    version, checkpoint = ModelStore(settings.models).load()
    answerer = Answerer(
        settings, version, Predictor(checkpoint, settings.search, settings.forecast)
    )
    return [json.loads(encode(m)) for m in OfflineRun(answerer).predict(stream_order(traces))]


def through_a_worker(settings, messages, count):
    """The first `count` predictions, by case, for these keys and values."""
    names = Names.of(settings)
    prepare_topics(settings, "worker")
    with sender(settings, names.events) as send:
        for key, message in messages:
            send(key.encode(), encode(message))
    with Process("worker", "--port", 0, settings=settings) as worker:
        worker.wait_for(lambda: worker.metric("aston_predictions_total") >= count)
        worker.wait_for(lambda: worker.metric("aston_lag") == 0)
        worker.stop()
    assert list(read_topic(settings, names.rejected)) == []
    return [json.loads(record.value) for record in read_topic(settings, names.predictions)]


def by_case(predictions):
    return sorted(map(answer, predictions), key=lambda p: (p["case_id"], p["position"]))


def export(path: Path, traces):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Case ID", "Activity", "Timestamp", "Resource", "Lifecycle"])
        for t in traces:
            writer.writerows(
                (t.case_id, e.activity, format_time(e.time), e.resource, e.lifecycle)
                for e in t.events
            )
    return path


def test_helpdesk_cut_at_a_date_goes_on_as_if_it_had_been_streamed_whole(
    helpdesk, kafka_settings, tmp_path
):
    traces, sections = helpdesk
    settings = Settings(kafka=kafka_settings.kafka, **sections)
    stream = stream_order(traces)
    cut = stream[len(stream) * 3 // 4][1].time
    past = [Trace(t.case_id, [e for e in t.events if e.time <= cut]) for t in traces]
    path = export(tmp_path / "export.csv", [t for t in past if t.events])
    for _ in range(2):
        outcome = aston("backfill", path, settings=settings)
    open_cases = int(re.search(r"(\d+) open cases", outcome.stdout)[1])
    assert list(read_topic(settings, Names.of(settings).events)) == []

    feed = messages_of(item for item in stream if item[1].time > cut - 24 * HOUR)
    expected = offline(settings, traces)[-sum(event.time > cut for _, event, _ in stream) :]
    messages = [(message["case_id"], message) for message in feed]
    predictions = through_a_worker(settings, messages, len(expected) + open_cases)
    later = [p for p in predictions if "backfilled" not in p["flags"]]
    assert len(feed) > len(expected)
    assert len(predictions) - len(later) == open_cases > 50
    assert by_case(later) == by_case(expected)


def test_helpdesk_as_debezium_changes_gives_the_predictions_of_plain_events(
    helpdesk, kafka_settings
):
    traces, sections = helpdesk
    statuses = sorted({event.activity for trace in traces for event in trace.events})
    mapping = {
        "preset": "debezium",
        "case_id": "id",
        "activity": "status",
        "resource": "owner",
        "lifecycle": "'complete'",
        "values": {"activity": {str(number): name for number, name in enumerate(statuses)}},
    }
    settings = Settings(kafka=kafka_settings.kafka, mapping=mapping, **sections)
    changes = []
    for case_id, event, _ in stream_order(traces):
        row = {"id": case_id, "status": statuses.index(event.activity), "owner": event.resource}
        source = {"ts_ms": event.time // 1000}
        for after in (row, row | {"owner": "an edit that changes no status"}):
            change = {"op": "u", "before": None, "after": after, "source": source}
            changes.append((json.dumps({"id": case_id}), change))
    plain = [
        Trace(t.case_id, [next(run) for _, run in groupby(t.events, lambda e: e.activity)], False)
        for t in traces
    ]
    expected = offline(settings, plain)
    assert by_case(through_a_worker(settings, changes, len(expected))) == by_case(expected)
