import shutil
from random import Random

import pytest

from model.training import train
from monitor.config import Settings
from monitor.config.trainer import TrainerSettings
from monitor.store import ModelStore
from monitor.trainer.gate import gate_cases, is_reserved, judge, wins
from monitor.trainer.refresh import (
    Champion,
    current_champion,
    decide,
    due,
    first_model_is_due,
    refresh,
)
from monitor.trainer.window import Window
from tests.models import VARIANTS, quick, small_checkpoint
from tests.traces import HOUR, START, log, shuffled, trace

HISTORY = log(*VARIANTS, copies=20)


def later(*variants, copies, finished=True):
    return [
        trace(variant, f"later {number}", START + (200 + number) * HOUR, finished)
        for number, variant in enumerate(variants * copies)
    ]


@pytest.fixture
def settings(tmp_path):
    return Settings(models={"store": str(tmp_path)}, training={"steps": 80})


@pytest.fixture
def store(settings):
    store = ModelStore(settings.models)
    store.publish(small_checkpoint(), HISTORY)
    return store


@pytest.fixture
def champion(store):
    return Champion.load(store, "v1")


@pytest.fixture(scope="module")
def changed():
    """Cases of a new route, and a model that knows it."""
    traces = later("ANDE", copies=100)
    lessons = [trace for trace in traces if not is_reserved(trace)]
    return traces, train(lessons, quick(60), start_from=small_checkpoint())


def test_a_challenger_that_has_learnt_a_new_activity_is_promoted(settings, store, champion):
    traces = later("ANDE", copies=100)
    report = refresh(settings, store, champion, lambda: traces, "drift")
    assert (report["verdict"], report["current"], report["model"]) == ("promoted", "v1", "v2")
    assert report["scores"]["challenger"] > 0.95 > report["scores"]["current"]
    assert report["scores"]["cases"] + report["finished_cases"] == 100
    version, checkpoint = store.load()
    assert (version, checkpoint.activities) == ("v2", [*small_checkpoint().activities, "N"])
    trained = store.trained_cases()
    assert HISTORY[0] in trained
    assert [trace in trained for trace in traces] == [not is_reserved(trace) for trace in traces]


def test_a_challenger_trained_on_shuffled_cases_is_refused(settings, store, champion):
    random, cases = Random(0), later("ACBDE", "ABCBCE", copies=100)
    traces = [case if is_reserved(case) else shuffled(case, random) for case in cases]
    report = refresh(settings, store, champion, lambda: traces, "cases")
    assert (report["verdict"], report["model"]) == ("refused", None)
    assert report["scores"]["challenger"] < report["scores"]["current"] - 0.1
    assert list(store.catalogue().versions) == ["v1"]


def test_a_tie_is_no_win(settings):
    assert not wins(judge(small_checkpoint(), small_checkpoint(), HISTORY, settings))


def test_the_gate_uses_no_case_that_the_current_model_has_seen(champion):
    fresh = later("ABCE", copies=50)
    assert any(map(is_reserved, HISTORY))
    assert gate_cases(HISTORY + fresh, champion.trained) == list(filter(is_reserved, fresh))


def test_an_open_case_judges_only_the_steps_that_it_has_taken(settings, changed):
    _, model = changed
    assert judge(model, model, later("AN", copies=10, finished=False), settings)["current"] == 1
    assert judge(model, model, later("AN", copies=10), settings)["current"] < 0.5


def test_a_winner_does_not_undo_a_rollback(settings, store, champion, changed):
    traces, challenger = changed
    store.publish(small_checkpoint())
    assert decide(settings, store, champion, challenger, traces)[:2] == ("superseded", "v3")
    store.roll_back()
    assert decide(settings, store, champion, challenger, traces)[:2] == ("held", "v4")
    assert store.current() == "v1"


def trigger(champion, traces, *, old=0, drifted=0, age=0):
    window = Window(5000)
    for number, case in enumerate(traces):
        window.add(case, None, 5 if number < old else 15)
    now = champion.created + age
    return due(window.entries(), champion, TrainerSettings(), decided=10, drifted=drifted, now=now)


def test_what_makes_a_training_due(champion):
    cases = later("AE", copies=3000)
    assert trigger(champion, cases[:99]) is None
    assert trigger(champion, cases[:100]) == "cases"
    assert trigger(champion, cases[:799], old=400) is None
    assert trigger(champion, cases[:800], old=400) == "cases"
    assert trigger(champion, cases, old=2001) is None
    assert trigger(champion, cases, old=2000) == "cases"
    assert trigger(champion, cases, old=2999, age=90_000) == "time"
    assert trigger(champion, cases, old=3000, age=90_000) is None
    assert trigger(champion, cases, old=2999, drifted=12) == "drift"
    assert trigger(champion, cases, old=2999, drifted=8) is None
    assert trigger(champion, cases[:20], age=90_000) is None  # too few for the gate
    assert trigger(champion, HISTORY, age=90_000) is None  # a replay of what it was trained on


def test_a_slow_stream_still_gets_a_first_model():
    rules = TrainerSettings()
    assert first_model_is_due(100, 0, rules)
    assert not first_model_is_due(99, 5, rules)
    assert first_model_is_due(10, 61, rules)


def test_the_champion_follows_a_store_that_was_made_again(store, champion, tmp_path):
    assert current_champion(store, champion) is champion
    shutil.rmtree(tmp_path)
    assert store.publish(small_checkpoint(), []) == champion.version
    assert HISTORY[0] in champion.trained
    assert HISTORY[0] not in current_champion(store, champion).trained
