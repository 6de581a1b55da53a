from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.events import Event, Trace
from monitor.trainer import window as window_module
from monitor.trainer.cohort import cohort, without_truncated
from monitor.trainer.window import Window
from tests.traces import HOUR, START, trace


def held(window):
    return [
        (e.trace.case_id, "".join(x.activity for x in e.trace.events)) for e in window.entries()
    ]


def test_a_case_is_held_once_in_its_latest_form():
    window = Window(10)
    window.add(trace("BC", "a", START + HOUR), "run 1", 1)
    window.add(trace("ABC", "a"), "run 1", 2)  # a late event changed its beginning
    window.add(trace("ABC", "a"), "run 2", 3)  # the log was replayed
    window.add(trace("AD", "a", START + 99 * HOUR), "run 3", 4)  # the id was reused
    assert held(window) == [("a", "ABC"), ("a", "AD")]
    assert window.entries()[0].arrived == 2
    window.discard("a", "run 1")
    assert held(window) == [("a", "AD")]
    assert window.whole


def test_the_latest_cases_stay_whatever_the_order_of_reading():
    window = Window(10)
    for arrived in Random(0).sample(range(200), 200):
        window.add(trace("AB", str(arrived)), None, arrived)
    assert [entry.arrived for entry in window.entries()] == list(range(190, 200))
    assert not window.whole
    window.forget_before(197, spare=2)
    assert [entry.arrived for entry in window.entries()] == list(range(195, 200))


@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from(["AB", "ABC"]), st.booleans())))
def test_the_window_is_bounded_and_has_no_case_twice(arrivals):
    window = Window(8)
    for arrived, (number, variant, replayed) in enumerate(arrivals):
        window.add(trace(variant, str(number)), "second" if replayed else "first", arrived)
    latest = {str(number): variant for number, variant, _ in arrivals}
    assert len(dict(held(window))) == len(held(window)) == min(len(latest), 8)
    assert dict(held(window)).items() <= latest.items()


def test_large_cases_are_bounded_by_their_size():
    window = Window(10)
    heavy = Event("A", START, attributes={"text": "x" * 2 * window_module.BYTES_PER_CASE})
    for number in range(10):
        window.add(Trace(str(number), [heavy]), None, number)
    assert [case_id for case_id, _ in held(window)] == ["6", "7", "8", "9"]


def stream_after(hours, a_hour, capacity):
    """Half of the cases end within an hour, and half after 100 hours."""
    random, window, opened = Random(0), Window(capacity), []
    for number in range(hours * a_hour):
        began = START + round(number * HOUR / a_hour)
        slow = random.random() < 0.5
        events = [Event("A", began), Event("slow" if slow else "quick", began + HOUR // 100)]
        end = Event("E", began + (100 * HOUR if slow else HOUR // 2))
        if end.time <= START + hours * HOUR:
            window.add(Trace(str(number), [*events, end]), None, end.time)
        else:
            opened.append(Trace(str(number), events, finished=False))
    finished = [entry.trace for entry in window.entries()]
    return finished, cohort(finished, window.whole, lambda: opened, capacity)


def slow_share(traces):
    return sum(trace.events[1].activity == "slow" for trace in traces) / len(traces)


@pytest.mark.parametrize(
    ("hours", "a_hour", "capacity"),
    [(50, 20, 5000), (50, 200, 500), (120, 20, 1000), (400, 20, 1000), (400, 100, 500)],
    ids=["young", "young and busy", "maturing", "steady", "steady and busy"],
)
def test_slow_cases_have_their_true_share_at_any_age_of_the_stream(hours, a_hour, capacity):
    finished, chosen = stream_after(hours, a_hour, capacity)
    assert slow_share(chosen) == pytest.approx(0.5, abs=0.05)
    assert hours > 100 or slow_share(finished) == 0


def test_too_many_open_cases_thin_both_kinds_alike():
    finished = [trace("AE", f"f{number}") for number in range(500)]
    opened = [trace("AB", f"o{number}", finished=False) for number in range(8000)]
    chosen = cohort(finished, True, lambda: opened, window=500)
    assert sum(not t.finished for t in chosen) == pytest.approx(2000, rel=0.1)
    assert sum(t.finished for t in chosen) == pytest.approx(125, rel=0.25)


def test_a_reopened_case_counts_as_open():
    reopened = trace("AEB", "a", finished=False)
    assert cohort([trace("AE", "a")], True, lambda: [reopened], 100) == [reopened]


def test_cases_cut_off_by_the_start_of_the_topic_are_left_out():
    variants = ["CE", "BCE", "ABCE", "XBE", "ABCE", "ABE", "XBE", "ABCE"]
    traces = [trace(variant, str(n), START + n * HOUR) for n, variant in enumerate(variants)]
    assert without_truncated(traces) == traces[2:]
