import numpy as np
import pytest

from model.events import Event, Trace
from model.learning.examples import Window, examples_of
from model.learning.fitting import SEASON, fit_features
from model.settings import FeatureSettings
from tests.traces import HOUR, START, log, trace

TYPO = Event("B", START + 10**6 * HOUR)


@pytest.mark.parametrize("events", [[Event("A", START), TYPO], [TYPO, TYPO]])
def test_a_mistyped_year_does_not_lengthen_the_other_cases(events):
    running = trace("A", start=START + 90 * HOUR, finished=False)
    traces = [running, *log("AB", copies=100), Trace("typo", events)]
    features = fit_features(traces, FeatureSettings(), None)
    examples = examples_of(traces, features, None, Window.of(traces))
    assert examples.remaining[0] == 10 * 3600
    assert np.isfinite(examples.choice_weights).all()
    assert not np.array(features.gains)[SEASON].any()
