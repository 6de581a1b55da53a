import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.features import END
from model.kernels.algebra import matrix
from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Encoding, Predictor
from tests.model.kernels.reference import Reference, predict
from tests.models import random_checkpoint
from tests.traces import trace


@settings(max_examples=25)
@given(
    hidden=st.sampled_from([1, 7, 32, 33, 80]),
    layers=st.integers(1, 3),
    window=st.sampled_from([1, 5, 128]),
    activities=st.sampled_from([2, 15, 16, 40]),
    prefix=st.text("ABZ", min_size=1, max_size=40),
    seed=st.integers(0, 99),
)
def test_kernels_agree_with_pytorch(hidden, layers, window, activities, prefix, seed):
    names = ["A", "B", *map(str, range(activities - 2))]
    checkpoint = random_checkpoint(names, seed, hidden=hidden, layers=layers, window=window)
    events = trace(prefix).events
    reference = Reference(checkpoint, events)
    predictor = Predictor(checkpoint, SearchSettings(), ForecastSettings())
    (found,) = predictor.predict([("case", events, len(events), Encoding())])

    # Messages round to four digits, so the unrounded figures are read from the kernels' arrays.
    np.testing.assert_allclose(predictor._search.first_step, reference.steps([])[0], rtol=1e-4)
    np.testing.assert_allclose(predictor._timing.seconds, reference.quantiles(), 1e-4, 1e-4)
    for one in [found, *found["alternatives"]]:
        assert one["probability"] == pytest.approx(reference.probability(one["suffix"]), rel=1e-3)


def test_surprise_is_the_probability_from_the_events_before():
    checkpoint, events = random_checkpoint("ABC"), trace("ABCAB").events
    before = Reference(checkpoint, events[:-1]).steps([])[0]
    surprise = predict(checkpoint, events, samples=8)["forecast"]["surprise"]
    assert surprise == {"probability": pytest.approx(before[2], 1e-3), "unknown_activity": False}


def test_saturated_attention_stays_finite_and_right():
    checkpoint, events = random_checkpoint("ABC"), trace("ABCAB").events
    checkpoint.weights["key.weight"] *= 12
    ends = predict(checkpoint, events, samples=8)["forecast"]["ends"]
    assert ends == pytest.approx(Reference(checkpoint, events).steps([])[0, END], rel=1e-3)


def test_matrix_holds_the_bias_on_top_and_zeros_beside():
    packed = matrix(np.array([[1, 2, 3]], np.float32), np.array([9], np.float32))
    assert packed[:, 0].tolist() == [9, 1, 2, 3]
    assert not packed[:, 1:].any()
