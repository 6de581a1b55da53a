from dataclasses import replace

import pytest

from model.evaluation import experiment
from model.evaluation.cache import Cache
from model.evaluation.experiment import Experiment, Plan, Trial
from model.evaluation.splits import cross_validation
from model.prediction import ForecastSettings, SearchSettings
from tests.models import VARIANTS, quick
from tests.traces import log

PLAN = Plan(quick(steps=3), SearchSettings(), ForecastSettings(), ["consensus", "argmax"])
SPLIT, OTHER_SPLIT = cross_validation(log(*VARIANTS, copies=2), 2, seed=0)
EVERYTHING = ["_train", "score_counting", "score_model", "score_model"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs an experiment, and returns the work that it had to do."""
    work = []

    def watch(function):
        def watched(*arguments):
            work.append(function.__name__)
            return function(*arguments)

        monkeypatch.setattr(experiment, function.__name__, watched)

    for name in set(EVERYTHING):
        watch(getattr(experiment, name))

    def run(plan=PLAN, splits=(SPLIT,), on_done=lambda _: None):
        work.clear()
        trials = [Trial("log", split) for split in splits]
        Experiment(plan, Cache(tmp_path), trials, on_done).run(1, lambda *_: None)
        assert all(set(trial.scores) == set(plan.approaches) for trial in trials)
        return sorted(work)

    return run


def test_only_work_whose_inputs_changed_is_done_again(run):
    assert run() == EVERYTHING
    assert run() == []
    assert run(replace(PLAN, strategies=["argmax", "beam"])) == ["score_model"]
    assert run(replace(PLAN, forecast=ForecastSettings(samples=8))) == ["score_model"]
    assert run(replace(PLAN, search=SearchSettings(width=2))) == ["score_model"] * 2
    assert run(replace(PLAN, recipe=quick(steps=4))) == ["_train", "score_model", "score_model"]
    assert run(splits=[replace(SPLIT, test=SPLIT.test[1:])]) == EVERYTHING[1:]
    assert run(splits=[replace(SPLIT, train=SPLIT.train[1:])]) == EVERYTHING


def test_an_interrupted_run_resumes_after_its_last_fold(run):
    def interrupt(trial):
        assert trial.split is SPLIT
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(splits=[SPLIT, OTHER_SPLIT], on_done=interrupt)
    assert run(splits=[SPLIT, OTHER_SPLIT]) == EVERYTHING


def test_damaged_files_are_made_again(run, tmp_path):
    run()
    for path in tmp_path.glob("scores/*"):
        path.write_text("{")
    assert run() == EVERYTHING[1:]
    next(tmp_path.glob("checkpoints/*/weights.safetensors")).write_text("")
    assert run() == ["_train"]
