from statistics import fmean
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.evaluation import prefixes
from model.evaluation.scores import similarity
from model.evaluation.scoring import predict_batches, score_counting, score_model
from model.evaluation.splits import Split
from model.events import Event, Trace
from model.prediction import ForecastSettings, SearchSettings, Strategy
from model.predictor import Encoding, Predictor
from tests.models import VARIANTS, small_checkpoint
from tests.traces import HOUR, log, trace


def predictor_of(strategy):
    return Predictor(small_checkpoint(), SearchSettings(strategy=strategy), ForecastSettings())


def predictions(predictor, traces):
    tested = prefixes.batches(Split("0", [], traces), prefixes.Alphabet(False), None)
    return [one for _, batch, _ in predict_batches(predictor, tested) for one in batch]


def quietly(*_):
    pass


@pytest.mark.parametrize("strategy", get_args(Strategy))
@settings(max_examples=15)
@given(st.text("ABCDE", min_size=1, max_size=5), st.text("ABCDEZ", max_size=5), st.booleans())
def test_changing_later_events_changes_no_earlier_prediction(strategy, past, future, finished):
    predictor, known = predictor_of(strategy), trace(past).events
    later = [Event(name, known[-1].time + 500 * HOUR, "clerk-9") for name in future]
    changed = predictions(predictor, [Trace("case", known + later, finished), trace("ABZ", "next")])
    assert changed[: len(past)] == predictions(predictor, [trace(past + "BCE")])[: len(past)]


@pytest.mark.parametrize("strategy", get_args(Strategy))
def test_batched_scores_equal_those_of_one_prefix_at_a_time(strategy, monkeypatch):
    monkeypatch.setattr(prefixes, "BATCH", 3)  # so that cases straddle batches
    predictor, traces = predictor_of(strategy), log(*VARIANTS, "AZE")
    expected = [
        similarity(
            predictor.predict([(one.case_id, one.events[:cut], cut, Encoding())])[0]["suffix"],
            [event.activity for event in one.events[cut:]],
        )
        for one in traces
        for cut in range(1, len(one.events) + 1)
    ]
    search, split = SearchSettings(strategy=strategy), Split("0", [], traces)
    found = score_model(small_checkpoint(), search, ForecastSettings(), split, quietly).figures
    assert found["similarity"] == pytest.approx(fmean(expected))
    assert found["prefixes"] == len(expected)


def test_surprise_is_the_chance_that_next_gave_before():
    """Its calibration is scored on that understanding."""
    _, before, after = predictions(predictor_of("consensus"), [trace("ABD")])
    arrived = after["forecast"]["surprise"]["probability"]
    assert arrived == pytest.approx(before["forecast"]["next"]["D"], abs=1e-4)


def test_the_baselines_learn_no_endings_from_unfinished_cases():
    known = [trace("ABC"), *[trace("AB", finished=False)] * 20]
    found = score_counting(Split("0", known, [trace("ABC")]), None, quietly).figures
    assert (found["similarity"], found["remaining_mae"]) == (1, 0)
