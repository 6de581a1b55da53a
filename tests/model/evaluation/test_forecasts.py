"""The forecasts here are made by hand, so that the right figures are known."""

from math import log as ln

import pytest

from model.evaluation.forecasts import tally_forecasts
from model.evaluation.prefixes import Alphabet, batches
from model.evaluation.splits import Split
from model.evaluation.tally import Tally
from tests.traces import log, trace


def forecast(following=None, ends=0.0, hours=(0, 0, 0), arrived=1.0):
    return {
        "next": following or {},
        "ends": ends,
        "chances": following or {},
        "remaining_seconds": {f"p{n}": 3600 * h for n, h in zip((10, 50, 90), hours, strict=True)},
        "surprise": {"probability": arrived, "unknown_activity": False},
    }


def scores(traces, predict, milestone=None):
    tally = Tally()
    for prefixes in batches(Split("0", [], traces), Alphabet(False), milestone):
        pairs = [(one, predict("".join(one.labels[: one.length]))) for one in prefixes]
        tally_forecasts(tally, pairs, frozenset("ABCD"))
    return tally.scores()


def believing(chance_of_b):
    following = {"B": chance_of_b, "C": 1 - chance_of_b}
    return lambda prefix: (
        forecast(following) if prefix == "A" else forecast(ends=1, arrived=following[prefix[-1]])
    )


BRANCHING = log("AB", "AB", "AB", "AC", copies=200)  # more than one batch


def test_true_probabilities_have_no_calibration_error():
    found = scores(BRANCHING, believing(0.75)).figures
    for name in "chances", "all_chances", "next", "ends", "surprise":
        assert found[f"{name}_ece"] == pytest.approx(0)
    assert found["surprise_log_loss"] == pytest.approx(-0.75 * ln(0.75) - 0.25 * ln(0.25))
    assert found["forecast_next_accuracy"] == 7 / 8


def test_overconfidence_is_measured_by_its_size():
    found = scores(BRANCHING, believing(0.85))
    assert found.figures["chances_ece"] == pytest.approx(0.1)
    assert found.figures["all_chances_ece"] == pytest.approx(0.1 * 2 / 8)
    assert found.figures["next_ece"] == pytest.approx(0.1 / 2)
    expected, observed = found.curves["surprise"].points()
    assert [expected[-1], observed[-1]] == pytest.approx([0.15, 0.25])


def test_an_activity_left_out_of_chances_counts_against_them_when_it_comes():
    assert scores([trace("AD")], lambda _: forecast()).figures["all_chances_ece"] == 1 / 8


def test_remaining_time_is_scored_on_finished_cases_and_its_range_on_open_prefixes():
    traces = [trace("ABCD"), trace("ABCDABCD", finished=False)]
    found = scores(traces, lambda _: forecast(hours=(1, 1.5, 2))).figures
    assert found["remaining_mae"] == pytest.approx(3600 * (1.5 + 0.5 + 0.5 + 1.5) / 4)
    assert found["open_remaining_mae"] == pytest.approx(3600 * (1.5 + 0.5 + 0.5) / 3)
    assert found["remaining_coverage"] == pytest.approx(2 / 3)


def test_a_milestone_that_was_reached_is_scored_even_in_an_unfinished_case():
    found = scores([trace("ABCD", finished=False)], lambda _: forecast(), milestone="C").figures
    assert found["remaining_mae"] == 3600 * (2 + 1 + 0) / 3
    assert "all_chances_ece" not in found
