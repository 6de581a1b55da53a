from model.learning.budget import budget
from model.learning.examples import examples_of
from model.learning.fitting import fit_features
from model.settings import FeatureSettings, TrainingSettings
from tests.traces import log


def steps(length, cases, warm=False, **settings):
    traces = log("A" * length, copies=cases)
    examples = examples_of(traces, fit_features(traces, FeatureSettings()), None, None)
    return budget(examples, 128, TrainingSettings(**settings), warm)


def test_grows_as_the_root_of_the_log():
    assert (steps(8, 256), steps(8, 1024)) == (600, 1200)


def test_is_smaller_from_inherited_weights_and_on_very_long_cases():
    assert steps(8, 1024, warm=True) == 400
    assert 300 <= steps(2048, 4) < 400


def test_settings_overrule_it():
    assert (steps(8, 256, steps=7), steps(8, 256, epochs=3)) == (7, 48)
