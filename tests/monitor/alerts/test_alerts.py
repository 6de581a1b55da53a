import msgspec
import pytest
from pydantic import ValidationError
from structlog.testing import capture_logs

from model.errors import UserError
from model.events import SECOND, Trace
from monitor.alerts.backtest import backtest_deadlines
from monitor.alerts.checks import Situation
from monitor.alerts.deadlines import Deadline
from monitor.config import Settings
from monitor.messages import REPLAY_HEADER, AlertMessage, encode
from tests.shards import Rig, compacted, engine_for, event, plain
from tests.traces import HOUR, START, trace


def watching(**rule):
    return Rig(alerts={"rules": [{"name": "rule", **rule}]}, cases={"grace": 1})


def states(rig):
    for alert in rig.alerts:
        msgspec.json.decode(encode(alert), type=AlertMessage)
    return [alert["state"] for alert in rig.alerts]


def test_a_deadline_that_looked_safe_raises_its_alert_as_time_passes():
    rig = watching(kind="deadline", within="200h")
    rig.send(event("c", "A", 0))
    assert rig.alerts == []
    rig.wait(400 * 3600, step=3600)
    [alert] = rig.alerts
    assert alert["evidence"]["risk"] >= 0.7
    assert alert["timestamp"] <= alert["evidence"]["deadline"] == "2024-03-12T17:00:00Z"


def test_an_alert_is_raised_once_across_restarts_and_cleared_when_the_case_ends():
    rig = watching(kind="deadline", within="1s")
    rig.send(event("c", "A", 0))
    rig.restart(compact=True)
    rig.wait(3)
    rig.send(event("c", "B", 1))
    rig.restart()
    rig.send(event("c", "C", 2, end=True))
    assert states(rig) == ["raised", "cleared"]
    assert rig.alerts[0]["id"] == rig.alerts[1]["id"]
    rig.wait(2)
    assert [key for key, _ in compacted(rig.state[0]) if key != b"c"] == []


def test_the_timer_survives_a_restart():
    rig = watching(kind="silence", after=10)
    rig.send(event("c", "A", 0))
    rig.restart()
    rig.wait(9)
    assert rig.alerts == []
    rig.wait(1)
    assert states(rig) == ["raised"]


def test_each_silence_is_an_alert_of_its_own():
    rig = watching(kind="silence", after=10)
    for seconds in (0, 20):
        rig.send(event("c", "A", seconds / 3600))
        rig.wait(20)
    assert states(rig) == ["raised", "cleared", "raised"]
    assert rig.alerts[0]["id"] == rig.alerts[1]["id"] != rig.alerts[2]["id"]


def test_a_backlog_raises_no_alerts_for_silences_that_never_were():
    rig = watching(kind="silence", after="2h")
    rig.now += 100 * 3600
    for hour, activity in enumerate("ABC"):
        rig.send(event("c", activity, hour, end=hour == 2), sent=START / SECOND + hour * 3600)
    assert rig.alerts == []


def test_an_old_log_is_judged_by_its_own_clock_only_when_replayed():
    rig = watching(kind="silence", after=10)
    rig.now += 10**8
    rig.send(event("replayed", "A", 0), headers=[REPLAY_HEADER])
    rig.send(event("live", "A", 0))
    rig.restart()
    rig.wait(9)
    assert [alert["case_id"] for alert in rig.alerts] == ["live"]
    rig.wait(1)
    assert len(rig.alerts) == 2


def test_time_passes_for_all_replayed_cases_as_the_replay_goes_on():
    rig = watching(kind="silence", after="5h")
    rig.now += 10**8
    for hour in range(8):
        rig.send(event(f"c{hour}", "A", hour), headers=[REPLAY_HEADER])
    rig.restart()
    rig.wait(1)
    assert [alert["case_id"] for alert in rig.alerts] == ["c0", "c1", "c2"]


def test_expiry_and_the_removal_of_a_rule_clear_alerts():
    rig = watching(kind="deadline", within="1s")
    rig.send(event("c", "A", 0))
    rig.restart(alerts={})
    rig.wait(1)
    assert rig.alerts[-1]["summary"] == "The rule was removed."
    rig = watching(kind="deadline", within="1s")
    rig.restart(cases={"idle": 2})
    rig.send(event("c", "A", 0))
    rig.wait(2)
    assert rig.alerts[-1]["summary"] == "The case expired."


def test_a_chance_that_wavers_around_the_threshold_does_not_flap():
    engine = watching(kind="chance", activity="D", threshold=0.6).engine
    alarms, changes = {}, []
    for chance in (0.5, 0.61, 0.55, 0.7, 0.31, 0.65, 0.2, 0.5):
        forecast = {"chances": {"D": chance}}
        situation = Situation(engine.predictor, ("c", [], 1, None), START, forecast)
        review = engine.watch.review(alarms, situation)
        alarms = review.alarms
        changes += [(change.evidence["chance"], change.alarm.raised) for change in review.changes]
    assert changes == [(0.61, True), (0.2, False)]


def test_a_surprising_event_raises_an_alert_and_ordinary_ones_do_not():
    rig = watching(kind="surprise", threshold=0.02)
    rig.send(event("usual", "A", 0), event("usual", "B", 1))
    rig.send(event("odd", "A", 0), event("odd", "{0} %s", 1))
    assert [(a["case_id"], a["evidence"]["unknown_activity"]) for a in rig.alerts] == [
        ("odd", True)
    ]
    assert rig.alerts[0]["summary"].startswith("{0} %s had")


@pytest.mark.parametrize(
    ("attributes", "hours"),
    [
        ({}, 48),
        ({"priority": "p1"}, 4),
        ({"priority": 3}, 120),
        ({"priority": "P9"}, 48),
        ({"priority": "P1", "due": "2024-03-04T12:00:00+01:00"}, 2),
        ({"due": "2024-03-04"}, 15 - 1 / 3600),
        ({"due": "soon"}, 48),
    ],
)
def test_the_three_ways_to_state_a_deadline(attributes, hours):
    rule = {"name": "r", "kind": "deadline", "within": "2d", "due": "due", "by": "priority"}
    settings = Settings(alerts={"rules": [rule | {"limits": {"P1": "4h", "3": "5d"}}]})
    first = msgspec.structs.replace(plain("A", 0), attributes=attributes)
    due = Deadline(settings.alerts.rules[0], settings).due([first, plain("B", 1)])
    assert due == START + round(hours * HOUR)


def test_the_timer_holds_no_more_than_the_open_cases_need():
    rig = Rig(alerts={"rules": [{"name": "r", "kind": "silence", "after": "9d"}]})
    for number in range(1500):
        rig.send(event(f"c{number}", "A", 0), event(f"c{number}", "B", 1, end=True))
    assert len(rig.shards[0]._publisher.alarms._timers[0]) <= 1002


def test_a_rule_with_an_unknown_activity_is_reported():
    with capture_logs() as lines:
        watching(kind="chance", activity="Declyne")
    assert [line["activity"] for line in lines] == ["Declyne"]


def test_rules_that_cannot_work_are_refused():
    with pytest.raises(UserError, match="needs the forecast"):
        Rig(alerts={"rules": [{"name": "r", "kind": "surprise"}]}, forecast={"samples": 0})
    with pytest.raises(ValidationError, match="a deadline needs"):
        watching(kind="deadline")


def test_the_backtest_counts_breaches_and_false_alarms():
    engine = engine_for(alerts={"rules": [{"name": "r", "kind": "deadline", "within": "100h"}]})
    traces = [
        trace("ABCD", "before the cut-off", START - 9 * HOUR),
        trace("ABCD", "quick"),
        Trace("slow", [plain("A", 0), plain("D", 60)]),
        Trace("late", [plain("A", 0), plain("D", 130)]),
        Trace("stuck", [plain("A", 0)], finished=False),
        Trace("not due yet", [plain("A", 120)], finished=False),
    ]
    scores = backtest_deadlines(engine.settings, engine.predictor, traces, START - HOUR)
    assert [(s.method, s.cases, s.breaches) for s in scores] == [
        (method, 4, 2) for method in ("forecast", "age over 50%", "age over 80%")
    ]
    assert [(s.caught, s.false_alarms, s.warning_seconds) for s in scores[1:]] == [
        (2, 1, 50 * 3600),
        (2, 0, 20 * 3600),
    ]


def test_a_mistyped_year_makes_no_open_case_overdue_in_the_backtest():
    engine = engine_for(alerts={"rules": [{"name": "r", "kind": "deadline", "within": "100h"}]})
    traces = [trace("AD", f"old {n}", START - 9 * HOUR) for n in range(60)]
    traces += [trace("A", "open", finished=False), trace("A", "typo", START + 10**6 * HOUR)]
    scores = backtest_deadlines(engine.settings, engine.predictor, traces, START - HOUR)
    assert {score.cases for score in scores} == {0}


def test_the_backtest_knows_no_deadline_before_the_case_does():
    rule = {"name": "r", "kind": "deadline", "by": "p", "limits": {"P1": "4h", "P3": "5d"}}
    engine = engine_for(alerts={"rules": [rule]})

    def step(activity, hour, priority):
        return msgspec.structs.replace(plain(activity, hour), attributes={"p": priority})

    traces = [
        Trace("escalated", [step("A", 0, "P3"), step("B", 48, "P1"), plain("D", 50)]),
        Trace("triaged", [plain("A", 0), step("B", 3, "P1"), step("D", 9, "P1")]),
    ]
    half = backtest_deadlines(engine.settings, engine.predictor, traces, START - HOUR)[1]
    assert (half.cases, half.left_out, half.warning_seconds) == (1, 1, 3600)
