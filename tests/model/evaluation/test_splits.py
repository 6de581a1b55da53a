import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.errors import UserError
from model.evaluation.prefixes import Alphabet, batches
from model.evaluation.splits import backtest, cross_validation
from model.events import Event, Trace
from tests.traces import HOUR, START, log

TRACES = log("ABCE", "ABDE", "ACBDE", copies=20)
CUTOFF = START + 40 * HOUR


def ids(traces):
    return [trace.case_id for trace in traces]


def test_each_event_is_learnt_from_or_tested_according_to_its_time():
    split = backtest(TRACES)
    learnt = [event.time for trace in split.train for event in trace.events]
    tested = [
        prefix.trace.events[prefix.length - 1].time
        for batch in batches(split, Alphabet(False), None)
        for prefix in batch
    ]
    assert max(learnt) <= split.cutoff < min(tested)
    assert len(learnt) + len(tested) == 260
    assert len(tested) == split.tested_events == pytest.approx(0.2 * 260, abs=4)


@pytest.mark.parametrize("end_activities", [frozenset(), frozenset("E")])
@given(st.data())
def test_nothing_after_the_cutoff_changes_what_is_learnt_from(end_activities, data):
    """Not new activities, not whether a case ever went on, and not the order of the file."""
    random = data.draw(st.randoms(use_true_random=True))
    changed = [Trace("new", [Event("Z", CUTOFF + 1)])]
    for trace in TRACES:
        past = [event for event in trace.events if event.time <= CUTOFF]
        future = [Event("Z", CUTOFF + HOUR, "clerk-9", "start")] * random.randint(0, 2)
        if past + future:
            changed.append(Trace(trace.case_id, past + future, random.random() < 0.5))
    random.shuffle(changed)
    expected = backtest(TRACES, CUTOFF, end_activities).train
    assert backtest(changed, CUTOFF, end_activities).train == expected


@pytest.mark.parametrize("marked", [False, True])
def test_cases_running_at_the_cutoff_are_unfinished(marked):
    split = backtest(TRACES, CUTOFF, ends_are_marked=marked)
    assert ids(trace for trace in split.train if not trace.finished) == ["c38", "c39", "c40"]


@pytest.mark.parametrize(("cutoff", "side"), [(0, "before"), (START * 2, "after")])
def test_a_cutoff_outside_the_log_is_refused(cutoff, side):
    with pytest.raises(UserError, match=f"No event comes {side} the cut-off"):
        backtest(TRACES, cutoff)


def test_folds_test_each_case_once_and_never_train_on_it():
    splits = cross_validation(TRACES, 5, seed=0)
    assert sorted(case for split in splits for case in ids(split.test)) == sorted(ids(TRACES))
    for split in splits:
        assert len(split.test) == 12
        assert sorted(ids(split.train + split.test)) == sorted(ids(TRACES))


def test_folds_depend_on_the_seed_and_not_on_the_order_of_the_file():
    assert cross_validation(TRACES, 5, 0) == cross_validation(TRACES[::-1], 5, 0)
    assert cross_validation(TRACES, 5, 0) != cross_validation(TRACES, 5, 1)


@pytest.mark.parametrize("folds", [0, 1, 61])
def test_impossible_numbers_of_folds_are_refused(folds):
    with pytest.raises(UserError, match=f"Cannot make {folds} folds of 60 cases"):
        cross_validation(TRACES, folds, 0)
