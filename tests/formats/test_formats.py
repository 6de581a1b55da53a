"""What a release stored must open in every later one. Never rewrite a sample: add a new folder."""

import json
from pathlib import Path

import pytest

from model.events import Event
from monitor.config import Settings
from monitor.engine.inbox import unseal
from monitor.kafka.marker import Marker, Position
from monitor.store import ModelStore
from tests.model.kernels.reference import predict
from tests.shards import Rig, event
from tests.traces import START, trace

V1 = Path(__file__).with_name("v1")


def test_store_and_checkpoint_of_version_1():
    store = ModelStore(Settings(models={"store": str(V1 / "store")}).models)
    version, checkpoint = store.load()
    assert (version, checkpoint.activities) == ("v1", list("ABC"))
    assert trace("ABC", "c0") in store.trained_cases()

    found = predict(checkpoint, trace("A").events, samples=8)
    stored = json.loads((V1 / "prediction.json").read_text())
    assert found["suffix"] == stored["suffix"] == ["B", "C"]
    assert found["probability"] == pytest.approx(stored["probability"], rel=1e-3)
    assert found["forecast"]["remaining_seconds"] == pytest.approx(stored["seconds"], rel=1e-3)


def test_case_state_of_version_1():
    """It holds an open case with an alert, an ended one, and a backfilled one."""
    rig = Rig(alerts={"rules": [{"name": "late", "kind": "deadline", "within": "1s"}]})
    records = json.loads((V1 / "state.json").read_text())
    rig.state = [[(key.encode(), value.encode()) for key, value in records]]
    rig.restart()

    assert rig.send(event("open", "A", 0, event_id="e1"), event("loaded", "B", 1)) == []
    answers = rig.send(
        event("open", "E", 3, end=True), event("ended", "B", 1), event("loaded", "C", 2)
    )
    assert [(a["position"], a["flags"]) for a in answers] == [(3, []), (3, ["late"]), (3, [])]
    first = rig.cases[0]["events"][0]
    assert (first["resource"], first["attributes"]) == ("ann", {"amount": 5})
    assert [a["state"] for a in rig.alerts if a["case_id"] == "open"] == ["cleared"]


def test_marker_and_letter_of_version_1():
    marker = Marker.decode((V1 / "marker.json").read_bytes())
    assert marker == Marker(4, Position(12, "events-id"), Position(3, "inbox-id"), "state-id")
    letter = unseal((V1 / "letter.json").read_bytes())
    assert (letter.case_id, letter.end) == ("c", True)
    assert letter.events == [Event("A", START, "ann", "complete", "e1", {"amount": 5})]
