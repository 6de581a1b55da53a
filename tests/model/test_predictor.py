import subprocess
import sys
from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.events import Event, stream_order
from model.prediction import ForecastSettings, SearchSettings, Strategy
from model.predictor import Encoding, Predictor
from tests.models import random_checkpoint
from tests.traces import log, trace

CHECKPOINT = random_checkpoint("ABCD", window=6)
variants = st.lists(st.text("ABCDZ", min_size=1, max_size=15), min_size=1, max_size=6)


def predictor_of(strategy="beam_normalized", samples=8, **options):
    search, forecast = SearchSettings(strategy=strategy), ForecastSettings(samples=samples)
    return Predictor(CHECKPOINT, search, forecast, **options)


def requests_of(traces):
    """Every prefix in stream order. Those of one case share its encoding."""
    cases = {t.case_id: (t.events, iter(range(1, 99)), Encoding()) for t in traces}
    return [
        (case_id, cases[case_id][0], next(cases[case_id][1]), cases[case_id][2])
        for case_id, _, _ in stream_order(traces)
    ]


@given(variants, st.sampled_from([0, 8_000, 2**20]))
def test_cached_equals_recomputed_whatever_the_budget(variants, budget):
    requests = requests_of(log(*variants))
    recomputed = predictor_of().predict([(*request[:3], Encoding()) for request in requests])
    assert predictor_of(cache_bytes=budget).predict(requests) == recomputed


def test_each_event_is_encoded_once_unless_it_was_evicted():
    roomy, cramped = predictor_of(), predictor_of(cache_bytes=0)
    for predictor in roomy, cramped:
        predictor.predict(requests_of(log("ABCDABCD", copies=10)))
    assert (roomy.hits, roomy.misses) == (70, 0)
    assert cramped.misses > 0


@pytest.mark.parametrize("strategy", get_args(Strategy))
def test_batches_of_one_equal_batches_of_256_byte_for_byte(strategy):
    traces = log("ABCDABCDAB", "DZA", "BBBBBBBBBBBBBBBBBBBB", copies=10)
    single = predictor_of(strategy)
    one_by_one = [single.predict([request])[0] for request in requests_of(traces)]
    together = predictor_of(strategy).predict(requests_of(traces))
    assert len(together) > 256
    assert msgspec.json.encode(one_by_one) == msgspec.json.encode(together)


@given(variants)
def test_forecast_leaves_the_beam_alone(variants):
    found = predictor_of(samples=48).predict(requests_of(log(*variants)))
    alone = predictor_of(samples=0).predict(requests_of(log(*variants)))
    assert [one | {"forecast": None} for one in found] == alone


def test_earlier_prefix_can_be_asked_for_after_a_later_one():
    events, encoding, predictor = trace("ABCDAB").events, Encoding(), predictor_of()
    _, earlier = predictor.predict([("c", events, 6, encoding), ("c", events, 3, encoding)])
    assert [earlier] == predictor.predict([("c", events, 3, Encoding())])


@given(st.text(min_size=1), st.none() | st.text(), st.integers(-(2**55), 2**57))
def test_unseen_names_and_absurd_times_are_answered(activity, resource, time):
    events = [Event("A", -(2**55)), Event(activity, time, resource)]
    (found,) = predictor_of().predict([(activity, events, 2, Encoding())])
    assert 0 < found["probability"] <= 1
    assert found["forecast"]["surprise"]["unknown_activity"] == (activity not in set("ABCD"))


def test_watched_activity_is_listed_however_unlikely():
    checkpoint = random_checkpoint("ABCD")
    checkpoint.weights["output.bias"][4] = -30
    predictor = Predictor(checkpoint, SearchSettings(), ForecastSettings())
    request = ("c", trace("AB").events, 2, Encoding())
    assert "D" not in predictor.predict([request])[0]["forecast"]["chances"]
    predictor.watch(["D", "unknown"])
    assert predictor.predict([request])[0]["forecast"]["chances"]["D"] < 1e-6


def test_one_compilation_serves_every_model_and_needs_no_pytorch():
    predictor_of().warm()
    script = """
import sys
from model.kernels.batch import predict_batch
from model.predictor import compile_kernels
compile_kernels()
stats = predict_batch.stats
print(len(stats.cache_hits), len(stats.cache_misses), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 0 False\n"
