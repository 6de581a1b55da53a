from datetime import datetime

from pydantic import TypeAdapter

from monitor.messages import OpenCaseRow
from tests.shards import Rig, event

ON = {"topics": {"open_cases": "rows"}}


def test_a_row_is_flat_and_has_absolute_times():
    rule = {"name": "Late", "kind": "deadline", "within": "30d"}
    rig = Rig(**ON, cases={"row_attributes": ["priority", "absent"]}, alerts={"rules": [rule]})
    _, last = rig.send(event("c", "A", 0, attributes={"priority": "P1"}), event("c", "B", 1))
    [row] = rig.open_cases
    TypeAdapter(OpenCaseRow).validate_python(row)
    assert not any(isinstance(value, list | dict) for value in row.values())
    assert (row["attribute_priority"], row["attribute_absent"]) == ("P1", None)
    assert row["expected_path"] == " > ".join(last["forecast"]["path"])
    assert row["deadline"] == "2024-04-03T09:00:00Z"
    finish, start = (datetime.fromisoformat(row[k]) for k in ("expected_finish", "last_event_at"))
    expected = last["forecast"]["remaining_seconds"]["p50"]
    assert abs((finish - start).total_seconds() - expected) < 0.001


def test_the_row_goes_when_the_case_ends_or_expires():
    rig = Rig(**ON, cases={"idle": 2})
    rig.send(event("ends", "A", 0), event("expires", "A", 0))
    rig.send(event("ends", "B", 1, end=True))
    rig.wait(2)
    assert rig.open_cases[2:] == ["ends", "expires"]


def test_a_case_that_ends_and_reopens_in_one_batch_keeps_its_row():
    rig = Rig(**ON, cases={"end_activities": ["E"]})
    rig.send(event("c", "A", 0), event("c", "E", 1), event("c", "B", 2))
    assert [row["position"] for row in rig.open_cases] == [3]


def test_the_timer_rewrites_a_row_when_it_raises_an_alert():
    rig = Rig(**ON, alerts={"rules": [{"name": "Quiet", "kind": "silence", "after": 2}]})
    rig.send(event("c", "A", 0))
    rig.wait(3)
    assert [row["alerts"] for row in rig.open_cases] == ["", "Quiet"]
    assert rig.engine.counts["predictions"] == 1
