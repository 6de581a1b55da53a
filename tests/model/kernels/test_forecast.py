from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Encoding, Predictor
from model.remaining import LEVELS, Timescale
from tests.model.kernels.reference import Reference, predict
from tests.models import markov_checkpoint, random_checkpoint
from tests.traces import trace

AFTER_S = trace("S").events


def forecast_after_s(chain, samples=48):
    return predict(markov_checkpoint(chain), AFTER_S, samples)["forecast"]


@given(st.integers(0, 999), st.sampled_from([5, 70, 200]), st.integers(1, 70), st.floats(0, 7))
def test_path_is_the_candidate_closest_to_the_futures(seed, longest, samples, reluctance):
    checkpoint = random_checkpoint("ABCD", seed, longest, hidden=8)
    checkpoint.weights["output.bias"][0] -= reluctance
    predictor = Predictor(checkpoint, SearchSettings(), ForecastSettings(samples=samples))
    (found,) = predictor.predict([("case", AFTER_S, 1, Encoding())])
    panel, count = predictor._forecaster.panel, predictor._search.futures.size[0]
    futures = [
        ["ABCD"[id_ - 1] for id_ in panel.paths[n, : int(panel.lengths[n])]] for n in range(count)
    ]

    def closeness(suffix):
        similarities = [Levenshtein.normalized_similarity(suffix, future) for future in futures]
        return similarities @ panel.weights[:count]

    candidates = futures + [one["suffix"] for one in [found, *found["alternatives"]]]
    assert found["forecast"]["path"] in candidates
    assert closeness(found["forecast"]["path"]) >= max(map(closeness, candidates)) - 1e-5


def test_path_is_not_the_most_probable_suffix_where_the_rest_are_alike():
    chain = {"S": {"X": 0.4, "A": 0.6}, "A": {"B": 1}, "B": dict.fromkeys("CDEF", 0.25)}
    found = predict(markov_checkpoint(chain), AFTER_S, 48, strategy="beam")
    assert found["suffix"] == ["X"]
    assert found["forecast"]["path"][:2] == ["A", "B"]

    chosen = predict(markov_checkpoint(chain), AFTER_S, 48, strategy="consensus")
    assert chosen["suffix"] == chosen["forecast"]["path"]
    assert chosen["probability"] == pytest.approx(0.15, 1e-3)


def test_next_ends_and_chances_follow_the_model():
    chain = {"S": {"A": 0.6, "B": 0.3, "": 0.1}, "A": {"A": 0.5, "C": 0.25, "": 0.25}}
    forecast = forecast_after_s(chain, samples=1000)
    assert forecast["next"] == pytest.approx({"A": 0.6, "B": 0.3}, abs=1e-3)
    assert forecast["ends"] == pytest.approx(0.1, abs=1e-3)
    assert forecast["chances"] == pytest.approx({"A": 0.6, "B": 0.3, "C": 0.3}, abs=0.005)


def test_chances_stay_fair_where_long_futures_are_thinned():
    checkpoint = markov_checkpoint({"S": {"A": 1}, "A": {"A": 0.97, "B": 0.01, "": 0.02}}, 400)
    predictor = Predictor(checkpoint, SearchSettings(), ForecastSettings())
    found = predictor.predict([(str(n), AFTER_S, 1, Encoding()) for n in range(300)])
    chances = [one["forecast"]["chances"].get("B", 0) for one in found]
    assert np.mean(chances) == pytest.approx(1 / 3, abs=0.015)


def test_messages_stay_small_with_hundreds_of_activities():
    checkpoint = random_checkpoint([f"activity {n}" for n in range(400)], longest=60)
    forecast = predict(checkpoint, AFTER_S, samples=48)["forecast"]
    assert len(forecast["next"]) <= 10
    assert len(forecast["chances"]) == 40


@given(st.integers(0, 999), st.sampled_from([1e-3, 1.0, 3e7]))
def test_quantiles_never_cross_and_are_never_negative(seed, unit):
    timescale = Timescale(unit, np.eye(len(LEVELS)).tolist())
    checkpoint = replace(random_checkpoint("AB", seed, hidden=8), timescale=timescale)
    seconds = predict(checkpoint, trace("ABA").events, 4)["forecast"]["remaining_seconds"]
    assert 0 <= seconds["p10"] <= seconds["p50"] <= seconds["p90"]


@pytest.mark.parametrize(("ends", "level"), [(0, 0.5), (1 / 3, 0.25), (0.6, None)])
def test_median_allows_for_the_case_ending_here(ends, level):
    checkpoint = markov_checkpoint({"S": {"": ends, "A": 1 - ends}})
    checkpoint.weights["timing.4.bias"][:] = 5 * LEVELS
    quantiles = dict(zip(LEVELS, Reference(checkpoint, AFTER_S).quantiles(), strict=True))
    seconds = predict(checkpoint, AFTER_S, 4)["forecast"]["remaining_seconds"]
    assert seconds["p50"] == pytest.approx(quantiles.get(level, 0), 1e-3)
    assert seconds["p90"] == pytest.approx(quantiles[0.9], 1e-3)
