import json
import re

import jmespath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from model.event_message import BadEvent, parse_event
from model.events import Event, stream_order
from monitor.config import Settings
from monitor.mapping import _compile, event_reader
from tests.shards import Rig, answer, event, messages_of
from tests.traces import HOUR, START, log, trace

STATUSES = {"activity": {str(number): name for number, name in enumerate("ABCDE")}}
TICKETS = {"preset": "debezium", "case_id": "id", "activity": "status", "values": STATUSES}


def read(message, **mapping):
    return event_reader(Settings(mapping=mapping))(json.dumps(message).encode())


def change(op, after=None, before=None, time=START):
    return {"op": op, "before": before, "after": after, "source": {"ts_ms": time // 1000}}


def test_a_feed_with_no_mapping_is_parsed_directly():
    assert event_reader(Settings()).func is parse_event


def test_nested_fields_value_maps_and_epoch_times():
    message = {"t": {"id": 7, "state": 3, "who": [{"name": "x"}], "p": 1}, "at": START // 1000}
    mapped = read(
        message,
        case_id="t.id",
        activity="t.state",
        timestamp="at",
        time_unit="ms",
        resource="t.who[0].name",
        end="t.state == `3`",
        attributes={"priority": "t.p"},
        values={"activity": {"3": "Resolved"}, "priority": {"1": "P1"}},
    )
    assert mapped == ("7", Event("Resolved", START, "x", attributes={"priority": "P1"}), True)


@pytest.mark.parametrize(
    ("unit", "value"),
    [("s", 1709542800.25), ("ms", "1709542800250"), ("ns", 1709542800250000000)],
)
def test_epoch_units(unit, value):
    assert read(event("c", "A", 0, timestamp=value), time_unit=unit)[1].time == START + 250_000


@pytest.mark.parametrize(
    ("unit", "value"), [("ms", 1709542800), ("s", 1709542800000), ("s", 1e400)]
)
def test_an_epoch_time_in_the_wrong_unit_is_rejected(unit, value):
    with pytest.raises(BadEvent, match=r"mapping\.time_unit"):
        read(event("c", "A", 0, timestamp=value), time_unit=unit)


def test_filtered_messages_are_counted_and_not_rejected():
    rig = Rig(mapping={"filter": "kind == 'ticket'"})
    rig.send(event("c", "A", 0, kind="ticket"), {"kind": "heartbeat"}, None, b"{")
    assert (len(rig.predictions), rig.engine.counts["filtered"]) == (1, 2)
    assert [r["reason"] for r in rig.rejected] == ["invalid_json"]


def test_only_when_changed_compares_with_the_case_and_survives_a_restart():
    rig = Rig(mapping={"only_when_changed": ["activity"]})
    for hour, activity in enumerate("AABBAA"):
        rig.send(event("c", activity, hour, end=hour == 5))
        rig.restart()
    assert [(p["activity"], p["closed"]) for p in rig.predictions] == [
        *((activity, False) for activity in "ABA"),
        ("A", True),
    ]


def test_mistakes_in_a_mapping_are_named():
    with pytest.raises(ValidationError, match="JMESPath"):
        Settings(mapping={"case_id": "case:id"})
    with pytest.raises(ValidationError, match="only_when_changed names 'status'"):
        Settings(mapping={"only_when_changed": ["status"]})
    with pytest.raises(ValidationError, match="For text, write 'ticket'"):
        Settings(mapping={"filter": 'type == "ticket"'})
    with pytest.raises(ValidationError, match=r"no function lower\(\)"):
        Settings(mapping={"activity": "lower(status)"})


@pytest.mark.parametrize(
    ("expression", "value"), [("abs(n)", "x"), ("n > `0`", "x"), ("floor(n)", float("inf"))]
)
def test_a_message_that_an_expression_fails_on_is_rejected(expression, value):
    with pytest.raises(BadEvent, match=re.escape(expression)) as rejection:
        read({"n": value}, filter=expression)
    assert rejection.value.reason == "mapping_failed"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@given(JSON, st.sampled_from(["a", "a.b", "a.b.a", '"b".a']))
def test_plain_paths_agree_with_jmespath(value, path):
    assert _compile(path)(value) is jmespath.search(path, value)


@given(JSON, JSON, st.sampled_from("cudrt"), st.sampled_from([None, "debezium"]))
def test_any_message_is_mapped_filtered_or_rejected(row, before, op, preset):
    mapping = {"case_id": "a", "activity": "b", "filter": "a > `0`", "end": "floor(b) == `1`"}
    rig = Rig(mapping=mapping | {"preset": preset, "values": {"activity": {"1": "A"}}})
    rig.send(change(op, row, before) if preset else json.dumps(row).encode())
    passed_over = rig.engine.counts["filtered"] + rig.engine.counts["deleted"]
    assert len(rig.predictions) + len(rig.rejected) + passed_over == 1


@pytest.mark.parametrize("full_before", [False, True])
@pytest.mark.parametrize("with_schema", [False, True])
def test_debezium_changes_give_the_predictions_of_plain_events(full_before, with_schema):
    stream = stream_order(log("ABCD", "ACE", copies=3))
    changes, rows = [], {}
    for case_id, step, _ in stream:
        row = {"id": case_id, "status": "ABCDE".index(step.activity)}
        before = rows.get(case_id)
        changes.append(change("u" if before else "c", row, full_before and before, step.time))
        changes.append(change("u", row | {"note": "x"}, full_before and row, step.time + HOUR // 2))
        rows[case_id] = row
    if with_schema:
        changes = [{"schema": {}, "payload": payload} for payload in changes]
    ends = {"end_activities": ["D", "E"]}
    mapped = Rig(mapping=TICKETS, cases=ends).send(*changes)
    assert list(map(answer, mapped)) == list(map(answer, Rig().send(*messages_of(stream))))


def test_a_debezium_delete_expires_the_case_and_its_tombstone_is_passed_over():
    rig = Rig(partitions=4, mapping=TICKETS)
    rig.send(change("c", {"id": 1, "status": 0}), partition=0)
    rig.send(change("d", before={"id": 1}), None, {"schema": None, "payload": None}, partition=1)
    rig.send(change("t"))
    assert [(case["case_id"], case["outcome"]) for case in rig.cases] == [("1", "expired")]
    assert (len(rig.predictions), rig.rejected) == (1, [])


def test_an_edit_to_a_ticket_that_closed_long_ago_is_no_event():
    closing = TICKETS | {"end": "done"}
    row = {"id": 1, "status": 4, "done": True}
    assert read(change("u", row | {"note": "x"}, row), **closing) is None
    assert read(change("u", row, row | {"done": False}), **closing) == (
        "1",
        Event("E", START),
        True,
    )


def test_a_debezium_snapshot_counts_only_with_the_rows_own_time():
    snapshot = change("r", {"id": "c", "status": 1, "updated": START + HOUR}, time=START + 9 * HOUR)
    assert read(snapshot, **TICKETS) is None
    timed = TICKETS | {"timestamp": "updated", "time_unit": "us"}
    assert read(snapshot, **timed) == ("c", Event("B", START + HOUR), False)
    rig = Rig(mapping=timed)
    rig.load(trace("AB", "c", finished=False))
    assert rig.send(snapshot, snapshot) == []
