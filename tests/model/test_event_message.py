import json
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.event_message import BadEvent, event_message, parse_event
from model.events import Event
from tests.traces import HOUR, START

GOOD = {"case_id": "c", "activity": "A", "timestamp": "2024-03-04T09:00:00Z"}
NAMES = st.text(min_size=1, max_size=8).filter(lambda text: not text.isspace())


def parse(zone=UTC, **fields):
    return parse_event(json.dumps(GOOD | fields).encode(), zone)


@given(
    NAMES,
    st.builds(
        Event,
        NAMES,
        st.integers(-(10**16), 10**17),
        st.none() | NAMES,
        st.sampled_from([None, "start"]),
        st.none() | NAMES,
        st.none() | st.dictionaries(NAMES, st.text() | st.integers() | st.booleans(), min_size=1),
    ),
    st.booleans(),
)
def test_an_event_comes_back_from_its_message(case_id, event, end):
    message = json.dumps(event_message(case_id, event, end)).encode()
    assert parse_event(message, UTC) == (case_id, event, end)


def test_xes_field_names():
    message = {
        "case:concept:name": "c",
        "concept:name": "A",
        "time:timestamp": "2024-03-04 10:00:00+01:00",
        "org:resource": "r",
        "lifecycle:transition": "COMPLETE",
    }
    assert parse_event(json.dumps(message).encode(), UTC)[1] == Event("A", START, "r", "complete")


def test_numbers_are_names_and_text_stays_text():
    assert [parse(case_id=value)[0] for value in (7, 7.0, "007", "NA")] == ["7", "7", "007", "NA"]
    assert parse(resource=float("nan"))[1].resource is None


def test_the_configured_zone_is_for_times_without_one():
    madrid = ZoneInfo("Europe/Madrid")
    assert parse(madrid, timestamp="2024-03-04T09:00:00")[1].time == START - HOUR
    assert parse(madrid)[1].time == START


def test_attributes_become_scalars():
    attributes = {"none": None, "nan": float("nan"), "list": [1], "huge": 10**400, "n": 1.5}
    assert parse(attributes=attributes)[1].attributes == {
        "list": "[1]",
        "huge": str(10**400),
        "n": 1.5,
    }


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"case_id": " "}, "missing_field"),
        ({"case_id": None}, "invalid_field"),
        ({"activity": ["A"]}, "invalid_field"),
        ({"end": "perhaps"}, "invalid_field"),
        ({"activity": "x" * 1001}, "field_too_long"),
        ({"timestamp": 1709542800}, "invalid_timestamp"),
        ({"timestamp": "1701011200000"}, "invalid_timestamp"),
        ({"timestamp": "1701011200000.0"}, "invalid_timestamp"),
        ({"timestamp": " 1701011200000"}, "invalid_timestamp"),
        ({"timestamp": "04/03/2024"}, "invalid_timestamp"),
        ({"timestamp": "0001-01-01T00:00:00+01:00"}, "invalid_timestamp"),
        ({"attributes": {"note": "x" * 200_000}}, "too_large"),
        ({"other": "x" * 600_000}, "too_large"),
        ({"other": json.loads("[" * 300 + "]" * 300)}, "too_deep"),
    ],
)
def test_a_bad_field_is_rejected_with_its_reason(fields, reason):
    with pytest.raises(BadEvent) as caught:
        parse(**fields)
    assert caught.value.reason == reason


@given(st.none() | st.binary(max_size=20))
def test_noise_is_rejected(data):
    with pytest.raises(BadEvent):
        parse_event(data, UTC)
