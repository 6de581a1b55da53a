import random

import pytest

from model.events import Event, Trace
from model.logs.unfinished import end_of_log, mark_unfinished
from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Encoding, Predictor
from tests.logs import as_csv
from tests.models import quick
from tests.traces import HOUR, START, log, trace

CUT = START + 500 * HOUR


@pytest.fixture(scope="module")
def complete():
    """Half the cases are declined within hours. The others take ten days, half of the log."""
    dice, traces = random.Random(3), []
    for number in range(600):
        steps, pause = ("AX", 2) if number % 2 else ("ABCDE", 60)
        time, events = START + round(dice.uniform(0, 500) * HOUR), []
        for step in steps:
            events.append(Event(step, time))
            time += round(dice.uniform(0.5, 1.5) * pause * HOUR)
        traces.append(Trace(f"c{number}", events))
    return traces


@pytest.fixture(scope="module")
def export(complete):
    return as_csv(Trace(t.case_id, [e for e in t.events if e.time <= CUT]) for t in complete)


def unfinished(traces):
    return {trace.case_id for trace in traces if not trace.finished}


def test_the_cases_cut_short_are_the_unfinished_ones(read, complete, export):
    running = {trace.case_id for trace in complete if trace.events[-1].time > CUT}
    assert len(running) > 100
    assert unfinished(read(export).traces) == running
    assert not unfinished(mark_unfinished(complete))
    assert not unfinished(read(export, all_finished=True).traces)


def test_the_model_learns_neither_that_cases_end_early_nor_that_they_are_short(read, export):
    from model.training import train

    def outlook(**options):
        checkpoint = train(read(export, **options).traces, quick(250))
        predictor = Predictor(checkpoint, SearchSettings(), ForecastSettings(samples=1024))
        events = [Event("A", CUT - 70 * HOUR), Event("B", CUT - 10 * HOUR)]
        requests = [("c", events, length, Encoding()) for length in (1, 2)]
        return [prediction["forecast"] for prediction in predictor.predict(requests)]

    after_a, after_b = outlook()
    assert after_a["chances"]["E"] == pytest.approx(0.5, abs=0.12)
    assert after_b["ends"] < 0.05
    assert after_b["path"] == list("CDE")
    assert after_b["remaining_seconds"]["p50"] / 3600 == pytest.approx(180, rel=0.2)
    assert outlook(all_finished=True)[1]["chances"].get("E", 0) < 0.8


def test_a_stuck_case_is_open_and_a_long_abandoned_one_is_not():
    stuck, abandoned = trace("AB", "stuck", START + 290 * HOUR), trace("AB", "abandoned")
    assert unfinished(mark_unfinished([*log("ABCE", copies=300), stuck, abandoned])) == {"stuck"}


def test_end_activities_decide_where_they_are_set(read):
    found = read(as_csv(log("AB", "ABE", "AEB")), ends=["E", "Clsoe"])
    assert unfinished(found.traces) == {"c0", "c2"}
    assert found.notices == ["No case ends with 'Clsoe' (cases.end_activities)."]


def test_a_mistyped_year_does_not_move_the_end_of_the_log():
    traces = log("AB", copies=100)
    assert end_of_log([*traces, trace("A", start=START + 10**6 * HOUR)]) == START + 100 * HOUR
