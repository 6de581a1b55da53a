from collections import Counter
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.engine import prefixes_of
from benchmarks.torch_search import Batched, Plain
from model.events import stream_order
from model.kernels.beam import make_beam
from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Encoding, Predictor
from tests.model.kernels.reference import Reference, predict
from tests.models import markov_checkpoint, random_checkpoint
from tests.traces import log as log_of
from tests.traces import trace

seeds, prefixes = st.integers(0, 999), st.text("AB", min_size=1, max_size=6)
AFTER_S = trace("S").events


def suffix_after_s(chain, **search):
    return "".join(predict(markov_checkpoint(chain), AFTER_S, **search)["suffix"])


def test_length_penalty_against_values_worked_out_by_hand():
    # exp(0.65 ln(5/6)), 1, exp(0.65 ln 2) and exp(0.65 ln 10)
    penalties = make_beam(5, 0.65, ids=3, limit=55).penalties[[0, 1, 7, 55]]
    assert penalties.tolist() == pytest.approx([0.888244, 1, 1.569168, 4.466836], abs=1e-6)


def test_normalisation_lets_a_longer_suffix_win():
    # ln .52 / 1 = -0.654, and ln .48 / (8/6) ** .65 = -0.609
    chain = {"S": {"A": 0.52, "B": 0.48}, "B": {"C": 1}, "C": {"D": 1}}
    assert suffix_after_s(chain, strategy="beam") == "A"
    assert suffix_after_s(chain, strategy="beam_normalized") == "BCD"


def test_the_papers_example():
    """The second step has its own letters, since a chain remembers only the last one."""
    chain = {
        "S": {"A": 0.5, "B": 0.1, "C": 0.4},
        "A": {"a": 0.6, "b": 0.2, "c": 0.2},
        "C": {"a": 0.9, "b": 0.1},
    }
    assert suffix_after_s(chain, strategy="argmax") == "Aa"
    found = predict(markov_checkpoint(chain), AFTER_S, strategy="beam", width=2)
    assert (found["suffix"], found["probability"]) == (["C", "a"], pytest.approx(0.36, 1e-3))


@settings(max_examples=20)
@given(seeds, prefixes, st.sampled_from([("beam", 0), ("beam_normalized", 0.65)]))
def test_wide_beam_equals_exhaustive_search(seed, prefix, strategy):
    checkpoint, events = random_checkpoint("AB", seed, longest=4, hidden=8), trace(prefix).events
    checkpoint.weights["output.weight"] *= 2
    checkpoint.weights["output.bias"][0] -= 2
    every = Reference(checkpoint, events).every_suffix()
    ranked = sorted(every, key=lambda s: -log(every[s]) / ((5 + len(s)) / 6) ** strategy[1])
    found = predict(checkpoint, events, strategy=strategy[0], width=64)
    likely = ranked[:1] + [s for s in ranked[1:] if every[s] >= max(every.values()) / 50]
    assert [tuple(one["suffix"]) for one in [found, *found["alternatives"]]] == likely[:5]


def test_beam_of_one_equals_argmax():
    lengths = set()
    for seed in range(60):
        checkpoint, events = random_checkpoint("ABC", seed, longest=30), trace("ABCA").events
        greedy = predict(checkpoint, events, strategy="argmax")
        if len(greedy["suffix"]) < 30:
            assert predict(checkpoint, events, width=1) == greedy
            lengths.add(len(greedy["suffix"]))
    assert len(lengths) >= 3


@pytest.mark.parametrize("width", [1, 2, 5])
def test_beam_leaves_a_loop_in_which_argmax_is_caught(width):
    chain = {"S": {"A": 1}, "A": {"A": 0.9, "": 0.02, "B": 0.08}, "B": {"A": 0.99, "": 0.01}}
    assert len(suffix_after_s(chain, strategy="argmax")) == 100
    assert len(suffix_after_s(chain, width=width)) < 50


def test_rare_early_exit_does_not_beat_paths_that_fan_out():
    middle = dict.fromkeys("BCDEFGHIJK", 0.1)
    assert suffix_after_s({"S": {"": 0.2, "A": 0.8}, "A": middle})[0] == "A"
    assert suffix_after_s({"S": {"": 0.2, "A": 0.8}, "A": middle}, strategy="beam") == ""
    assert suffix_after_s({"S": {"": 0.3, "A": 0.7}, "A": middle}) == ""


def test_random_strategy_draws_from_the_model():
    checkpoint = markov_checkpoint({"S": {"A": 0.7, "B": 0.2, "": 0.1}})
    predictor = Predictor(checkpoint, SearchSettings(strategy="random"), ForecastSettings())
    drawn = predictor.predict([(str(n), AFTER_S, 1, Encoding()) for n in range(3000)])
    counts = Counter("".join(one["suffix"]) for one in drawn)
    np.testing.assert_allclose([counts[s] / 3000 for s in ("A", "B", "")], [0.7, 0.2, 0.1], 0, 0.03)


@pytest.mark.parametrize("seed", range(3))
def test_pytorch_baselines_search_as_the_kernels_do(seed):
    checkpoint = random_checkpoint("ABCDEF", seed)
    checkpoint.weights["output.weight"] *= 2
    stream = prefixes_of(stream_order(log_of("ABCDEF", "AAB", "FEDCBAAB", "CAFE")))
    expected = [predict(checkpoint, events)["suffix"] for _, events in stream]
    assert Plain(checkpoint, SearchSettings()).predict(stream) == expected
    assert Batched(checkpoint, SearchSettings(), batch=8).predict(stream) == expected
