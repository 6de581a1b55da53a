import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config import Settings
from monitor.engine.traces import stored_cases
from monitor.messages import encode
from tests.monitor.dashboard.boards import case, give, ids, labels, live_board, process_map, rows
from tests.outputs import alert, at, finished, prediction, predictions
from tests.shards import Rig, event
from tests.traces import trace

TOPICS = ("predictions", "cases", "alerts")
RULES = [
    {"name": "Slow", "kind": "deadline", "within": "3h"},
    {"name": "Odd", "kind": "surprise", "threshold": 0.1},
]

# An event, or a wait that lets the open cases expire. Times go back as well as forward.
EVENTS = st.tuples(st.sampled_from("xy"), st.sampled_from("ABCE"), st.integers(0, 9), st.booleans())
STORIES = st.lists(st.one_of(EVENTS, EVENTS, EVENTS, st.none()), min_size=1, max_size=20)


def engine_after(story):
    rig = Rig(cases={"end_activities": ["E"], "idle": "3s"}, alerts={"rules": RULES})
    for each in story:
        if each is None:
            rig.wait(6)
        else:
            case_id, activity, hour, end = each
            rig.send(event(case_id, activity, hour, end=end and activity == "C"))
    return rig


def outputs(rig):
    return {
        kind: [(kind, None, encode(message)) for message in getattr(rig, kind)] for kind in TOPICS
    }


def everything(board):
    keys = sorted(each.key for each in board.register)
    cases = [case(board, case_id, run=run) for case_id, run in keys]
    for each in cases:
        each["runs"].sort(key=str)
    lists = [sorted(rows(board, state=state), key=str) for state in ("open", "finished")]
    return cases, lists, process_map(board), board.status()["alerting"]


@given(STORIES, st.randoms(use_true_random=False))
def test_neither_the_order_of_the_topics_nor_repeats_nor_a_restart_change_anything(story, random):
    topics = outputs(engine_after(story))
    in_turn = [message for kind in TOPICS for message in topics[kind]]
    turns = random.sample([kind for kind, _, _ in in_turn], len(in_turn))
    queues, shuffled = {kind: iter(messages) for kind, messages in topics.items()}, []
    for kind in turns:
        shuffled.append(next(queues[kind]))
        if random.random() < 0.3:
            shuffled.append(random.choice(shuffled))

    assert everything(give(live_board(), *shuffled)) == everything(live_board(loaded=in_turn))


@given(STORIES)
def test_open_cases_and_alerts_are_the_workers_own_however_much_retention_took(story):
    rig = engine_after(story)
    stored = stored_cases(rig.state[0])
    expected = {
        each.case_id: (
            "".join(step.activity for step in each.events),
            {rule for rule, alarm in (each.alarms or {}).items() if alarm.raised},
        )
        for each in stored
    }
    topics = outputs(rig).values()
    whole = [message for messages in topics for message in messages]
    ends = [each for each in whole if each[0] != "predictions"] + outputs(rig)["predictions"][3:]

    for board in (
        give(live_board(), *whole),
        live_board(loaded=whole, stored=stored),
        live_board(loaded=ends, stored=stored),
        live_board(stored=stored),
    ):
        assert {
            row["case_id"]: (labels(board, row["case_id"]), {a["rule"] for a in row["alerts"]})
            for row in rows(board)
        } == expected


def test_an_alert_known_only_from_the_state_is_cleared_by_its_message():
    rig = Rig(alerts={"rules": RULES[:1]})
    rig.send(event("x", "A", 0), event("x", "B", 5))
    board = live_board(stored=stored_cases(rig.state[0]))
    assert board.status()["alerting"] == 1
    assert rows(board)[0]["expected"] is None

    rig.send(event("x", "E", 6, end=True))
    give(board, outputs(rig)["alerts"][-1])
    assert (ids(board), board.status()["alerting"]) == (["x"], 0)


def test_a_backfilled_case_comes_with_its_history():
    rig = Rig()
    rig.load(trace("ABC", "old", finished=False))
    board = give(live_board(), *outputs(rig)["predictions"])
    assert labels(board, "old") == "ABC"
    assert rows(board)[0]["flags"] == ["backfilled"]
    assert rows(board)[0]["expected"]["path"] == ["E"]


def test_a_late_event_takes_its_place_and_the_finish_runs_from_the_last():
    late = prediction("x", 3, "B", hour=1, hours_left=2, flags=["late"])
    board = give(live_board(), prediction("x", 1, "A"), prediction("x", 2, "C", hour=5), late)
    (row,) = rows(board)
    assert row["recent"] == ["A", "B", "C"]
    assert row["expected"]["finish"] == {"p10": at(6), "p50": at(7), "p90": at(9)}


def test_a_new_run_replaces_the_old_one_until_its_end_is_read():
    board = give(live_board(), *predictions("x", "AB"), prediction("x", run="0:9"))
    assert [row["outcome"] for row in rows(board, state="finished")] == ["replaced"]
    give(board, finished("x", "AB", "expired"))
    assert [row["outcome"] for row in rows(board, state="finished")] == ["expired"]
    assert (labels(board, "x"), labels(board, "x", run="0:0")) == ("A", "AB")


def test_an_end_read_long_before_its_predictions_still_holds():
    board = live_board(Settings(dashboard={"max_finished": 1}))
    give(board, finished("x", "AB", "expired"), finished("y", "A"), *predictions("x", "AB"))
    assert ids(board) == []
    give(board, prediction("x", 3, "C", flags=["reopened"]))
    assert ids(board) == ["x"]


@pytest.mark.parametrize(
    ("limit", "kept"), [({"max_open": 2}, ["a", "c"]), ({"max_events": 3}, ["a", "c"])]
)
def test_past_a_limit_the_longest_silent_case_goes_and_is_counted(limit, kept):
    board = live_board(Settings(dashboard=limit))
    give(board, prediction("a"), prediction("b"), alert("b"), prediction("a", 2), prediction("c"))
    assert ids(board, sort="case") == kept
    assert (board.status()["dropped"], board.status()["alerting"]) == (1, 0)


def test_forgotten_cases_leave_nothing_behind():
    board = live_board(Settings(dashboard={"max_finished": 1}))
    for number in range(3000):
        give(board, *predictions(f"c{number}", [f"only {number}", "B"], closed=True))
    counters = [each for each in vars(board.register.flow).values() if isinstance(each, Counter)]
    assert sum(map(len, counters)) <= 7
    assert board.register.steps == 2


def test_events_are_named_with_their_lifecycle_only_if_the_model_does_so():
    board = give(live_board(), prediction("x", lifecycle="start"))
    assert rows(board)[0]["recent"] == ["A"]
    give(board, prediction("y", lifecycle="start", label="A+start"))
    assert ids(board, activity="A+start") == ["x", "y"]


def test_foreign_messages_are_counted_and_passed_over():
    good = json.loads(prediction("x")[2])
    bad = [
        {"schema": 2},
        {"position": 0},
        {"position": 2**40},
        {"timestamp": "2024-03-04T09:00:00"},
    ]
    values = [b"", b"\xff", b"[]", *(encode(good | change) for change in bad)]
    board = live_board()
    for kind in ("predictions", "cases", "alerts", "rejected"):
        give(board, *((kind, None, value) for value in values))
    give(board, prediction("x"))
    assert ids(board) == ["x"]
    assert set(board.health.unreadable.values()) == {len(values)}


@pytest.mark.parametrize("timestamp", ["0002-01-01T00:00:00Z", "9998-12-31T00:00:00Z"])
def test_absurd_times_can_be_shown(timestamp):
    board = give(live_board(), prediction("x", timestamp=timestamp, hours_left=1e9))
    assert case(board, "x")["expected"]["finish"]["p90"].startswith("9999")
