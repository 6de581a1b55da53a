from random import Random

import pytest

from model.errors import UserError
from model.events import SECOND, Event, Trace
from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Encoding, Predictor
from model.settings import PAPER, FeatureSettings, Recipe, TrainingSettings
from model.training import train
from tests.model.kernels.reference import predict
from tests.models import VARIANTS, quick, small_checkpoint
from tests.traces import HOUR, START, log, trace


def loans(step=HOUR):
    """Large amounts are checked, and Ann's cases end in Y. The last step takes 1 to 3 `step`s."""
    random, traces = Random(0), []
    for number in range(400):
        amount, clerk = random.choice([100, 90_000]), random.choice(["ann", "bob"])
        names = ["Check"] * (amount > 100) + ["Decide", "Y" if clerk == "ann" else "N"]
        start = START + number * 7 * HOUR
        events = [Event("Apply", start, clerk, attributes={"amount": amount, "shop": "web"})]
        events += [Event(name, start + n * step) for n, name in enumerate(names[:-1], 1)]
        events += [Event(names[-1], events[-1].time + round(random.uniform(1, 3) * step))]
        traces.append(Trace(str(number), events))
    return traces


def applied(clerk, **attributes):
    return [Event("Apply", START, clerk, attributes=attributes)]


def test_learns_the_process():
    assert predict(small_checkpoint(), trace("AC").events)["suffix"] == list("BDE")
    assert predict(small_checkpoint(), trace("ABDE").events)["suffix"] == []


def test_the_seed_decides_the_checkpoint():
    first, again, other = (
        train(log(*VARIANTS, copies=5), Recipe(training=TrainingSettings(steps=5, seed=seed)))
        for seed in (1, 1, 2)
    )
    assert first.fingerprint == again.fingerprint != other.fingerprint


def test_resources_and_named_attributes_are_inputs():
    features = FeatureSettings(numeric=("amount",), categorical=("shop",))
    checkpoint = train(loans(), quick(features=features))
    assert predict(checkpoint, applied("ann", amount=80_000))["suffix"] == ["Check", "Decide", "Y"]
    assert predict(checkpoint, applied("bob", amount="100", shop="new"))["suffix"] == [
        "Decide",
        "N",
    ]
    # An unknown clerk stands for any clerk, and not for noise.
    unknown = predict(checkpoint, applied("cy", amount=100), samples=200)["forecast"]["chances"]
    assert unknown["Y"] == pytest.approx(0.5, abs=0.2)
    assert "Decide" in predict(checkpoint, applied("ann"))["suffix"]


@pytest.mark.parametrize("step", [SECOND // 1000, 365 * 24 * HOUR], ids=["milliseconds", "years"])
def test_remaining_time_is_calibrated_at_any_scale(step):
    traces = loans(step)
    forecast = predict(train(traces, quick()), traces[0].events[:-1], samples=4)["forecast"]
    steps = [seconds * SECOND / step for seconds in forecast["remaining_seconds"].values()]
    assert steps == pytest.approx([1.2, 2, 2.8], abs=0.35)


def test_time_runs_to_the_milestone():
    checkpoint = train(loans(), quick(features=FeatureSettings(milestone="Decide")))
    events = next(case.events for case in loans() if len(case.events) == 4)
    predictor = Predictor(checkpoint, SearchSettings(), ForecastSettings())
    before, after = predictor.predict([("c", events, n, Encoding()) for n in (2, 3)])
    assert before["forecast"]["remaining_seconds"]["p50"] == pytest.approx(3600, rel=0.15)
    assert after["forecast"]["remaining_seconds"] == {"p10": 0, "p50": 0, "p90": 0}


def test_no_activity_name_is_reserved():
    names = ["<unk>", "<eos>", "[EOC]", "END", "0"]
    assert (
        predict(train(log(names, copies=30), quick(60)), trace(names[:1]).events)["suffix"]
        == names[1:]
    )


def test_inherited_weights_keep_their_ids_and_learn_new_activities():
    grown = train(log("AB0E", copies=40), quick(80), start_from=small_checkpoint())
    assert grown.activities == [*small_checkpoint().activities, "0"]
    assert predict(grown, trace("AB").events)["suffix"] == ["0", "E"]


def test_the_papers_configuration_trains_for_150_epochs():
    sections = {"network": {}, "training": {}}
    for key, value in PAPER.items():
        section, name = key.split(".")
        sections[section][name] = value
    checkpoint = train(log("ABCE", "ACBDE", copies=5), Recipe(**sections))
    assert [point.step for point in checkpoint.curve] == list(range(1, 151))
    assert checkpoint.weights["decoder.weight_hh_l1"].shape == (96, 32)
    assert predict(checkpoint, trace("AC").events)["suffix"] == list("BDE")


def test_stops_early_when_validation_gets_no_better():
    recipe = Recipe(training=TrainingSettings(steps=400, patience=2))
    curve = train(log("AB", "C", copies=9), recipe, validation=log("AC", "CB")).curve
    assert curve[-1].step < 400


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"features": {"numeric": ["Amount"]}}, "No event has the attribute 'Amount'.*amount"),
        ({"features": {"numeric": ["shop"]}}, "holds no numbers"),
        ({"features": {"milestone": "Done"}}, "No event is the milestone 'Done'"),
        ({"training": {"device": "cuda:99"}}, "no such device"),
    ],
)
def test_mistakes_are_named(sections, message):
    with pytest.raises(UserError, match=message):
        train(loans(), Recipe(**sections))
