"""`aston dashboard` as a process, on Apache Kafka."""

import json
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from confluent_kafka import TopicPartition
from playwright.sync_api import expect

from monitor.config import Settings
from monitor.kafka import reset_mark
from monitor.kafka.clients import consumer
from monitor.kafka.embedded import embedded_broker
from monitor.kafka.local import free_ports
from monitor.kafka.reading import assign_all
from monitor.kafka.topics import Names, prepare_topics
from monitor.messages import REPLAY_HEADER
from monitor.store import ModelStore
from tests.models import small_checkpoint
from tests.outputs import finished, prediction, predictions, produce
from tests.pages import Dashboard
from tests.processes import PATIENCE, Process
from tests.shards import event
from tests.streams import finish, new_admin, new_producer, send

expect.set_options(timeout=1000 * PATIENCE)


def open_ids(dashboard):
    return [row["case_id"] for row in dashboard.api("cases", sort="case")["cases"]]


@pytest.mark.browser
def test_from_an_event_to_the_page_and_through_a_restart(page, broker, namespace, tmp_path):
    settings = Settings(
        kafka={"brokers": broker, "namespace": namespace},
        models={"store": str(tmp_path)},
        alerts={"rules": [{"name": "Slow", "kind": "deadline", "within": "4h"}]},
    )
    ModelStore(settings.models).publish(small_checkpoint(), [])
    names, producer, (port,) = Names.of(settings), new_producer(settings), free_ports(1)
    prepare_topics(settings)
    row = page.locator(".cases tbody tr")

    def shown_after(activity, hour):
        began = time.monotonic()
        record = b"A/1", json.dumps(event("A/1", activity, hour)).encode()
        send(producer, names.events, [record], headers=[REPLAY_HEADER])
        row.locator(".past .step").first.get_by_text(activity).wait_for()
        return time.monotonic() - began

    with Process("worker", settings=settings):
        with Dashboard(settings, port) as dashboard:
            page.goto(dashboard.address)
            shown_after("A", 0)
            # A busy machine can delay any one event, so the best of several counts.
            delays = (shown_after("BC"[hour % 2], hour) for hour in range(5, 40))
            assert any(delay < 1 for delay in delays)
            expect(row).to_contain_text("Slow")
            expect(page.locator(".clock")).to_contain_text("Mar 2024")
            dashboard.wait_for(lambda: dashboard.api("status")["worker_lag"] == 0, "no lag")
            events = dashboard.api("case", id="A/1")["events"]
            page.expected_errors = ["net::ERR_"]
            assert dashboard.stop() == 0
        expect(page.get_by_role("status")).to_contain_text("Reconnecting")

        # As retention would: -1 stands for a partition's end.
        gone = [
            TopicPartition(t, n, -1) for t in (names.predictions, names.alerts) for n in range(4)
        ]
        admin = new_admin(settings)
        finish(admin.delete_records(gone))
        with Dashboard(settings, port):
            expect(row).to_contain_text("Predicted again at its next event")
            expect(row).to_contain_text("Slow")
            expect(page.get_by_role("status")).to_be_empty()
            shown_after("D", 50)
            row.click()
            expect(page.locator(".timeline .past")).to_have_count(events + 1)


def test_aborted_predictions_and_those_from_before_a_reset_are_not_shown(kafka_settings):
    settings, names = kafka_settings, Names.of(kafka_settings)
    prepare_topics(settings)
    producer = new_producer(settings)
    doomed = new_producer(settings, transactional_id=names.transactional_id(0))
    doomed.init_transactions(PATIENCE)
    doomed.begin_transaction()
    produce(settings, doomed, [prediction("aborted")])
    doomed.abort_transaction(PATIENCE)
    produce(settings, producer, [*predictions("old", "AB"), prediction("expired")])
    produce(settings, producer, [finished("expired", "A", "expired")])

    with Dashboard(settings) as dashboard:
        assert open_ids(dashboard) == ["old"]
        with consumer(settings) as reader:
            ends = reader.end_offsets(assign_all(reader, names.predictions))
        starts = {names.predictions: {each.partition: end for each, end in ends.items()}}
        mark = reset_mark.encode(reset_mark.ResetMark(datetime.now(UTC), starts))
        send(producer, names.state, [(reset_mark.KEY, mark)], partition=0)
        dashboard.wait_for(lambda: not open_ids(dashboard), "the reset")
        produce(settings, producer, [prediction("new")])
        dashboard.wait_for(lambda: open_ids(dashboard) == ["new"], "the new case")
    with Dashboard(settings) as dashboard:
        assert open_ids(dashboard) == ["new"]


def test_it_runs_on_the_embedded_broker_and_says_when_that_has_gone():
    with ExitStack() as broker:
        settings = Settings(kafka={"brokers": broker.enter_context(embedded_broker())})
        with Dashboard(settings) as dashboard:
            produce(settings, new_producer(settings), [prediction("x")])
            dashboard.wait_for(lambda: open_ids(dashboard) == ["x"], "the case")
            broker.close()
            dashboard.wait_for(lambda: dashboard.api("status")["state"] == "offline", "the outage")
            assert open_ids(dashboard) == ["x"]
            assert dashboard.stop() == 0
