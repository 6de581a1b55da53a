"""What events mean for a case: order, repeats, ending, reopening, expiry and limits."""

import base64
import json

import pytest

from monitor.messages import CaseAssembler, encode
from tests.shards import Rig, compacted, event, forecast_of

ENDS = {"end_activities": ["E"]}


def case(activities, case_id="c", first_hour=0, end=False):
    events = [event(case_id, name, first_hour + hour) for hour, name in enumerate(activities)]
    return [*events[:-1], events[-1] | {"end": end}]


def in_order(activities):
    return forecast_of(Rig().send(*case(activities))[-1])


def activities(finished):
    return "".join(step["activity"] for step in finished["events"])


def test_each_event_gets_one_prediction_and_the_last_closes_the_case():
    rig = Rig()
    first, second, last = rig.send(*case("ABC", end=True))
    assert [p["position"] for p in (first, second, last)] == [1, 2, 3]
    assert first["suffix"]
    assert first["run"] == last["run"] == "0:1"
    assert second["source"] == {"partition": 0, "offset": 2}
    assert second["timestamp"] == "2024-03-04T10:00:00Z"
    assert (last["closed"], last["suffix"], last["forecast"]) == (True, [], None)
    assert [(c["outcome"], activities(c)) for c in rig.cases] == [("ended", "ABC")]


def test_a_late_event_is_put_in_time_order():
    a, b, c = case("ABC")
    *_, late = Rig().send(a, c, b)
    assert (late["flags"], late["activity"]) == (["late"], "B")
    *rest, forecast = in_order("ABC")
    assert forecast_of(late) == [*rest, forecast | {"surprise": in_order("AB")[-1]["surprise"]}]


@pytest.mark.parametrize(("activities", "alerts"), [("AXB", 1), ("ABX", 1), ("ABC", 0)])
def test_a_late_event_surprises_only_by_itself(activities, alerts):
    rig = Rig(alerts={"rules": [{"name": "odd", "kind": "surprise", "threshold": 1e-9}]})
    first, second, third = case(activities)
    *_, late = rig.send(first, third, second)
    assert late["forecast"]["surprise"] == in_order(activities[:2])[-1]["surprise"]
    assert len(rig.alerts) == alerts
    assert forecast_of(rig.send(event("c", "D", 3))[0]) == in_order(activities + "D")


def test_a_late_event_changes_no_earlier_prediction_of_its_batch():
    a, b, c = case("ABC")
    assert Rig().send(a, c, b)[:2] == Rig().send(a, c)


def test_ties_keep_arrival_order():
    rig = Rig()
    rig.send(event("c", "A", 0), event("c", "D", 2, end=True), event("c", "C", 1))
    rig.send(event("c", "B", 1))
    assert activities(rig.cases[-1]) == "ACBD"


def test_a_repeated_event_id_changes_nothing():
    rig = Rig()
    rig.send(event("c", "A", 0, event_id="1"), event("c", "B", 1, event_id="2"))
    state = list(rig.state[0])
    assert rig.send(event("c", "X", 5, event_id="1")) == []
    assert (rig.state[0], rig.engine.counts["duplicates"]) == (state, 1)


@pytest.mark.parametrize("restart", [False, True])
def test_a_long_case_knows_each_of_its_ids(restart):
    rig = Rig(forecast={"samples": 0})
    events = [event("c", "B", hour, event_id=hour) for hour in [*range(100), 0.5]]
    assert len(rig.send(*events)) == len(events)
    if restart:
        rig.restart()
    assert rig.send(*events) == []


def test_equal_attributes_are_held_once_and_keep_their_types():
    rig = Rig()
    for case_id in "cd":
        values = enumerate([1, 1, True, 1.0])
        rig.send(*(event(case_id, "B", hour, attributes={"x": value}) for hour, value in values))
    rig.restart()
    held = [e.attributes for case in rig.shards[0].book.open.values() for e in case.events]
    assert [type(attributes["x"]) for attributes in held] == [int, int, bool, float] * 2
    assert len(set(map(id, held))) == 3


def test_equal_events_without_ids_both_count():
    twice = event("c", "B", 1)
    predictions = Rig().send(event("c", "A", 0), twice, twice, twice | {"end": True})
    assert [p["position"] for p in predictions] == [1, 2, 3, 4]


@pytest.mark.parametrize(("rules", "end"), [({}, True), (ENDS, False)])
def test_a_repeated_closing_event_changes_nothing(rules, end):
    rig = Rig(cases=rules)
    *_, closing = events = case("ABE", end=end)
    rig.send(*events)
    assert rig.send(closing) == []
    assert len(rig.cases) == 1


def test_an_event_after_an_end_activity_reopens_the_case():
    rig = Rig(cases=ENDS)
    _, ended, reopened = rig.send(*case("AEB"))
    assert ended["closed"]
    assert (reopened["closed"], reopened["flags"]) == (False, ["reopened"])
    assert forecast_of(reopened) == in_order("AEB")


def test_an_end_activity_ends_a_case_only_as_its_last_event():
    a, e, b = case("AEB")
    assert not Rig(cases=ENDS).send(a, b, e)[-1]["closed"]


@pytest.mark.parametrize(("rules", "end"), [({}, True), (ENDS, False)])
def test_a_late_event_leaves_an_ended_case_ended(rules, end):
    rig = Rig(cases=rules)
    a, b, e = case("ABE", end=end)
    *_, late = rig.send(a, e, b)
    assert (late["closed"], late["flags"], late["position"]) == (True, ["late"], 3)
    assert [activities(c) for c in rig.cases] == ["AE", "ABE"]


@pytest.mark.parametrize("first_hour", [-5, 0, 9])
def test_after_an_end_mark_any_other_event_begins_a_new_run(first_hour):
    rig = Rig()
    old = rig.send(*case("ABC", end=True))
    new = rig.send(*case("ABC", first_hour=first_hour, end=True))
    assert [(p["position"], p["flags"]) for p in new] == [(1, ["reused_id"]), (2, []), (3, [])]
    assert new[0]["run"] != old[0]["run"]


def test_ids_that_count_from_one_in_each_run_begin_a_new_run():
    def run(activities, first_hour):
        events = case(activities, first_hour=first_hour, end=True)
        return [step | {"event_id": number} for number, step in enumerate(events, 1)]

    rig = Rig()
    rig.send(*run("AB", 0))
    assert rig.send(*run("AB", 0), run("AB", 100)[1]) == []
    new = rig.send(*run("ABC", 100))
    assert [(p["position"], p["flags"]) for p in new] == [(1, ["reused_id"]), (2, []), (3, [])]


def test_an_implausible_beginning_is_flagged_on_predictions_and_on_the_case():
    rig = Rig()
    assert [p["flags"] for p in rig.send(*case("CD", end=True))] == [["partial"]] * 2
    assert rig.cases[0]["flags"] == ["partial"]


def test_an_idle_case_expires_and_can_reopen():
    rig = Rig(cases={"idle": 10})
    rig.send(*case("AB"))
    rig.wait(9)
    assert rig.cases == []
    rig.wait(1)
    assert [(c["outcome"], activities(c)) for c in rig.cases] == [("expired", "AB")]
    rig.restart()
    [reopened] = rig.send(event("c", "C", 2))
    assert (reopened["flags"], forecast_of(reopened)) == (["reopened"], in_order("ABC"))


def test_an_absurd_timestamp_expires_nothing():
    rig = Rig(cases={"idle": 10})
    rig.send(*case("AB"), event("other", "A", 0, timestamp="9000-01-01T00:00:00Z"))
    rig.wait(5)
    assert (len(rig.predictions), rig.cases) == (3, [])


def test_downtime_is_not_idle_time_and_served_time_is_kept():
    rig = Rig(cases={"idle": 20})
    rig.send(*case("AB"))
    rig.wait(12)
    rig.now += 10_000
    rig.restart()
    rig.wait(1000, step=1000)  # a pause
    assert rig.cases == []
    rig.wait(4)
    assert len(rig.cases) == 1


def test_an_ended_case_is_forgotten_after_its_grace_and_leaves_no_state():
    rig = Rig(cases={"grace": 5, **ENDS})
    rig.send(*case("AE"))
    rig.wait(5)
    assert compacted(rig.state[0]) == []
    assert rig.send(event("c", "A", 9))[0]["position"] == 1


def test_only_so_many_ended_cases_are_remembered():
    rig = Rig(cases={"max_ended": 3})
    for number in range(20):
        rig.send(*case("AB", f"c{number}", end=True))
    assert list(rig.shards[0].book.ended) == ["c17", "c18", "c19"]
    assert len(compacted(rig.state[0])) == 6


def test_bytes_written_do_not_grow_with_the_prefix():
    rig = Rig(forecast={"samples": 0})
    rig.send(*case("A" + "B" * 300))
    sizes = [len(value) for _, value in rig.state[0]]
    assert (len(sizes), len(set(sizes))) == (301, 1)


def test_a_long_case_is_taken_in_short_slices():
    rig = Rig(forecast={"samples": 0})
    rig.send(*case("A" + "B" * 1100))
    slices = []
    process = rig.shards[0].process
    rig.shards[0].process = lambda *a, **k: slices.append(process(*a, **k)) or slices[-1]
    rig.send(*case("B" * 6, first_hour=2000))
    assert slices == [2, 4, 6]


def test_limits_on_cases_reject_the_event_and_the_stream_goes_on():
    rig = Rig(cases={"max_events": 2, "max_open": 2})
    rig.send(*case("ABC", "long"), *case("A", "second"), *case("A", "third"))
    assert [r["reason"] for r in rig.rejected] == ["case_too_long", "too_many_cases"]
    assert json.loads(base64.b64decode(rig.rejected[1]["value_base64"]))["case_id"] == "third"
    rig.send(event("second", "B", 1, end=True))
    assert len(rig.send(*case("A", "third"))) == 1


def test_no_input_makes_an_output_too_large():
    rig = Rig(forecast={"samples": 0})
    bulky = [event("c", "B", n, attributes={"note": f"{n}" + "é" * 60_000}) for n in range(20)]
    rig.send(b"x" * 1_000_000, *bulky, event("c", "C", 99, end=True))
    assert [(r["reason"], r["truncated"]) for r in rig.rejected] == [("too_large", True)]
    assert rig.largest < 900_000
    assert [part["part"] for part in rig.cases] == list(range(1, rig.cases[0]["parts"] + 1))
    assembler = CaseAssembler()
    *unfinished, whole = [assembler.add(encode(part)) for part in rig.cases]
    assert unfinished
    assert not any(unfinished)
    assert [e.attributes for e in whole.events[:-1]] == [e["attributes"] for e in bulky]
