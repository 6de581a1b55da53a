"""The schemas and the examples of docs/messages.md, against what the engine really writes."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from monitor.kafka.topics import Names, prepare_topics
from monitor.schemas import schema_files
from tests.processes import Process
from tests.shards import TOPICS, Rig, event
from tests.streams import new_producer, send
from tests.traces import trace

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "messages.md").read_text(encoding="utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def schema_of(topic):
    return json.loads((DOCS / "schemas" / f"{topic}.json").read_bytes())


@pytest.fixture(scope="module")
def rig():
    rule = {"name": "slow", "kind": "deadline", "within": "1s"}
    rig = Rig(alerts={"rules": [rule]}, topics={"open_cases": "rows"})
    rig.send(json.loads(example("json")), b"not JSON")
    rig.send(event("c", "A", 0, lifecycle="start"), event("c", "C", 2), event("c", "B", 1))
    rig.send(event("c", "E", 3, end=True))
    rig.load(trace("AB", "old", finished=False))
    return rig


def test_the_schemas_are_up_to_date():
    stored = {path.name: path.read_text() for path in (DOCS / "schemas").iterdir()}
    assert stored == schema_files(), "Run `make generated`."


@pytest.mark.parametrize("topic", TOPICS)
def test_messages_fit_their_schema_and_have_no_other_fields(rig, topic):
    validator = Draft202012Validator(schema_of(topic) | {"additionalProperties": False})
    messages = [message for message in getattr(rig, topic) if isinstance(message, dict)]
    assert messages
    for message in messages:
        validator.validate(message)
    assert not validator.is_valid(messages[0] | {"schema": 2})


def test_the_example_event_fits_its_schema_and_is_answered(rig):
    message = json.loads(example("json"))
    Draft202012Validator(schema_of("events")).validate(message)
    assert rig.predictions[0]["case_id"] == message["case_id"]


@pytest.mark.parametrize("topic", ["events", "predictions", "rejected", "cases"])
def test_the_page_names_every_field(topic):
    assert [name for name in schema_of(topic)["properties"] if f"`{name}`" not in PAGE] == []


def test_the_consumer_prints_the_suffixes_of_open_cases(rig, kafka_settings, tmp_path):
    prepare_topics(kafka_settings)
    topic = Names.of(kafka_settings).predictions
    records = [(None, json.dumps(message).encode()) for message in rig.predictions]
    send(new_producer(kafka_settings), topic, records, partition=0)
    code = example("python")
    assert len(code.splitlines()) <= 10
    (tmp_path / "consumer.py").write_text(code.replace("aston.predictions", topic))
    expected = "".join(
        f"{message['case_id']} goes on with {message['suffix']}\n"
        for message in rig.predictions
        if not message["closed"]
    )
    path = {"PYTHONPATH": str(tmp_path)}
    with Process(kafka_settings.kafka.brokers, module="consumer", env=path) as consumer:
        consumer.wait_for(lambda: len(consumer.stdout) >= len(expected))
        assert consumer.stdout == expected
