import json
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.evaluation.scores import similarity
from model.events import to_datetime
from monitor.config import Settings
from monitor.trainer.accuracy import VERSIONS_KEPT, LiveAccuracy
from monitor.trainer.metrics import Metrics
from monitor.trainer.observer import Observer
from monitor.trainer.scoring import Published, Scorer, Tally
from tests.shards import Rig, event
from tests.traces import HOUR, START, trace


def published(position, activity, suffix, model="v1", hour=None, case_id="a", run="r"):
    time = to_datetime(START + (position if hour is None else hour) * HOUR)
    closed = suffix is None
    return Published(case_id, run, position, activity, time, model, list(suffix or ""), closed, [])


def score(*messages):
    scorer = Scorer()
    return [scorer.add(message) for message in messages][-1]


def test_each_prediction_counts_for_its_own_version_and_the_closing_one_for_none():
    assert score(
        published(1, "A", "BCDE"),
        published(2, "B", "XX", model="v2"),
        published(3, "C", "E", model="v2"),
        published(4, "E", None, model="v3"),
    ) == {"v1": Tally(1, 0.75, 1), "v2": Tally(2, 1.0, 1)}


@given(
    st.lists(st.lists(st.tuples(st.sampled_from("ABC"), st.text("ABC")), min_size=1), max_size=4),
    st.randoms(use_true_random=False),
)
def test_interleaved_cases_score_as_each_would_alone(cases, random):
    turns = [number for number, steps in enumerate(cases) for _ in range(len(steps) + 1)]
    random.shuffle(turns)
    scorer, streams, scored = Scorer(), [enumerate([*c, ("E", None)], 1) for c in cases], {}
    for number in turns:
        position, step = next(streams[number])
        scored[number] = scorer.add(published(position, *step, case_id=str(number)))
    for number, steps in enumerate(cases):
        actual = "".join(activity for activity, _ in steps) + "E"
        expected = sum(similarity(s, actual[cut:]) for cut, (_, s) in enumerate(steps, 1))
        tally = scored[number]["v1"]
        assert (tally.predictions, tally.similarity) == (len(steps), pytest.approx(expected))


def test_a_late_event_follows_only_what_is_dated_before_it():
    assert score(
        published(1, "A", "BCE", hour=1),
        published(2, "C", "E", hour=3),
        published(3, "B", "E", hour=2),
        published(4, "E", None, hour=4),
    ) == {"v1": Tally(3, 3.0, 3)}


@pytest.mark.parametrize("resumed", [published(3, "C", "E"), published(2, "C", "E", run="other")])
def test_predictions_before_a_gap_are_not_scored(resumed):
    closing = published(resumed.position + 1, "E", None, run=resumed.run)
    assert score(published(1, "A", "BCE"), resumed, closing) == {"v1": Tally(1, 1.0, 1)}


def test_over_its_budget_the_scorer_follows_old_and_new_cases_alike():
    scorer, ids = Scorer(budget=20_000), [f"case {number}" for number in range(4000)]
    for case_id in ids:
        scorer.add(published(1, "A", "E", case_id=case_id))
    scored = [bool(scorer.add(published(2, "E", None, case_id=case_id))) for case_id in ids]
    assert 250 < sum(scored) <= 20_000 / 33
    assert sum(scored[:2000]) == pytest.approx(sum(scored[2000:]), rel=0.25)


def drifts_in(*levels):
    random, accuracy = Random(0), LiveAccuracy(100)
    values = [min(random.gauss(level, 0.12), 1) for level in levels for _ in range(1000)]
    found = [accuracy.add({"v1": Tally(1, value, 0)}, when) for when, value in enumerate(values)]
    return [when for when, drift in enumerate(found) if drift], accuracy


def test_only_a_fall_is_drift():
    assert drifts_in(0.8, 0.8, 0.8)[0] == drifts_in(0.5, 0.8)[0] == []
    drifts, accuracy = drifts_in(0.8, 0.5)
    assert 1000 < drifts[0] < 1100
    [report] = accuracy.reports(0)
    assert (report["cases"], report["similarity"]) == (100, pytest.approx(0.5, abs=0.04))
    assert accuracy.reports(0) == []


def test_old_versions_are_forgotten():
    accuracy = LiveAccuracy(10)
    for number in range(50):
        accuracy.add({f"v{number}": Tally(1, 1, 1)}, 0)
    assert [r["model"] for r in accuracy.reports(0)] == [f"v{n}" for n in range(50)][
        -VERSIONS_KEPT:
    ]


def test_only_whole_ended_cases_of_the_real_engine_are_scored_and_learnt_from():
    rig = Rig(cases={"idle": 10})
    rig.send(event("expired", "A", 0), event("expired", "B", 1))
    rig.wait(12)
    rig.load(trace("AB", "backfilled", finished=False))
    rig.send(event("backfilled", "E", 5, end=True))
    rig.send(event("partial", "C", 0), event("partial", "E", 1, end=True))
    whole = rig.send(
        *(event("whole", name, hour, end=name == "E") for hour, name in enumerate("ABDE"))
    )
    rig.cases.append({"some": "stranger"})

    metrics = Metrics()
    observer = Observer(Settings(), metrics)
    observer.observe(
        SimpleNamespace(topic=f"aston.{topic}", value=json.dumps(message).encode(), timestamp=0)
        for topic in ("cases", "predictions")
        for message in getattr(rig, topic)
    )

    assert [entry.trace for entry in observer.window.entries()] == [trace("ABDE", "whole")]
    [report] = observer.accuracy.reports(0)
    expected = [similarity(p["suffix"], list("ABDE")[p["position"] :]) for p in whole[:-1]]
    assert (report["cases"], report["predictions"]) == (1, 3)
    assert report["similarity"] == pytest.approx(sum(expected) / 3, abs=1e-4)
    sample = metrics.registry.get_sample_value
    for kind in ("ended", "expired", "partial", "backfilled"):
        assert sample("aston_trainer_cases_total", {"kind": kind}) == 1
    assert sample("aston_trainer_unreadable_total") == 1
