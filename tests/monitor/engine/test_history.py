"""Backfilled cases, and their events arriving again on the feed."""

import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.errors import UserError
from model.events import SECOND, Event, Trace, stream_order
from monitor.backfill import letters, select_cases
from monitor.config.cases import CaseSettings
from tests.shards import Rig, answer, event, forecast_of, messages_of
from tests.traces import HOUR, START, log, trace


def whole(activities):
    return Rig().send(*messages_of(stream_order([trace(activities, "c", finished=False)])))


def test_an_open_case_gets_one_current_prediction():
    [prediction] = Rig().load(trace("ABC", "c", finished=False))
    assert forecast_of(prediction) == forecast_of(whole("ABC")[-1])
    assert (prediction["flags"], prediction["source"]) == (["backfilled"], None)
    assert [step["activity"] for step in prediction["history"]] == ["A", "B", "C"]


def test_loading_twice_changes_nothing():
    rig = Rig()
    export = trace("ABB", "open", finished=False), trace("ABC", "done")
    rig.load(*export)
    rig.send(event("open", "C", 5))
    rig.restart()
    state = list(rig.state[0])
    assert (rig.load(*export), rig.state[0], rig.cases) == ([], state, [])


def test_a_case_that_only_looked_finished_reopens():
    rig = Rig()
    assert rig.load(trace("AB", "c")) == []
    [prediction] = rig.send(event("c", "C", 2))
    assert (prediction["flags"], answer(prediction)) == (["reopened"], answer(whole("ABC")[-1]))


@pytest.mark.parametrize("feed_first", [False, True])
@pytest.mark.parametrize(("export_id", "feed_id"), [(None, None), ("7", "7"), (None, "7")])
def test_an_event_in_the_export_and_on_the_feed_counts_once(feed_first, export_id, feed_id):
    a, b = trace("AB").events
    export = Trace("c", [a, msgspec.structs.replace(b, event_id=export_id)], finished=False)
    twin = event("c", "B", 1.0001, event_id=feed_id)  # the export has dropped the fraction
    rig = Rig()
    for step in (1, 0) if feed_first else (0, 1):
        rig.send(twin) if step else rig.load(export)
        rig.restart()
    assert rig.send(event("c", "C", 2))[0]["position"] == 3


def held(rig):
    return "".join(e.activity for e in rig.shards[0].book.find("c").events)


def tied(activities, finished=False):
    return Trace("c", [Event(name, START) for name in activities], finished)


@pytest.mark.parametrize(
    ("fed", "seconds", "export", "merged"),
    [
        ("C", 0, "ABC", "ABC"),
        ("A", 0.2, "AB", "AB"),
        ("B", 0.2, "ABC", "ABC"),
        ("C", 0, "AB", "ABC"),
    ],
)
def test_history_keeps_the_order_of_the_export_within_a_second(fed, seconds, export, merged):
    rig = Rig()
    rig.send(event("c", fed, seconds / 3600))
    rig.load(tied(export))
    assert held(rig) == merged
    rig.restart(compact=True)
    assert (held(rig), rig.load(tied(export))) == (merged, [])


def test_history_that_ties_with_an_end_activity_leaves_the_case_ended():
    rig = Rig(cases={"end_activities": ["E"]})
    rig.send(event("c", "A", -1), event("c", "E", 0))
    assert rig.load(tied("BE", finished=True)) == []
    assert (held(rig), rig.engine.open_cases()) == ("ABE", 0)


@given(st.lists(st.integers(0, 8), min_size=1, max_size=6).map(sorted), st.data())
def test_any_overlap_with_an_export_cut_to_seconds_keeps_the_true_order(quarters, data):
    true = [Event("ABCDEF"[n], START + q * SECOND // 4) for n, q in enumerate(quarters)]
    export = [Event(e.activity, e.time // SECOND * SECOND) for e in true]
    first = data.draw(st.integers(0, len(true)))
    loaded_at = data.draw(st.integers(first, len(true)))
    messages = messages_of(("c", e, False) for e in true)
    rig = Rig(forecast={"samples": 0})
    rig.send(*messages[first:loaded_at])
    rig.load(Trace("c", export, finished=False))
    for message in messages[loaded_at:]:
        assert rig.send(message) == []
        assert held(rig) == "ABCDEF"[: len(true)]
    for _ in range(2):
        assert rig.shards[0].book.find("c").events == [*export[:first], *true[first:]]
        rig.restart()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "twin", [event("c", "B", 1, event_id="e2"), event("c", "B", 1 + 0.25 / 3600, end=True)]
)
def test_a_repeat_of_a_twin_is_known_by_its_id_or_its_exact_time(twin, restart):
    rig = Rig()
    rig.load(trace("AB", "c", finished=False))
    rig.send(twin)
    if restart:
        rig.restart()
    assert (rig.send(twin), held(rig)) == ([], "AB")


def test_a_repeat_of_a_twin_does_not_stand_for_a_second_exported_event():
    rig = Rig()
    rig.load(tied("ABB"))
    assert rig.send(*(event("c", "B", 0, event_id=name) for name in "112")) == []


def test_each_exported_event_stands_for_one_on_the_feed():
    rig = Rig()
    rig.load(trace("AB", "c", finished=False))
    assert rig.send(event("c", "B", 1)) == []
    rig.restart()
    assert rig.send(event("c", "B", 1))[0]["position"] == 3


def test_the_feed_can_close_a_case_with_an_exported_event():
    rig = Rig()
    rig.load(trace("AB", "c", finished=False))
    rig.send(event("c", "B", 1, end=True))
    assert [(c["outcome"], c["flags"]) for c in rig.cases] == [("ended", ["backfilled"])]
    assert rig.engine.open_cases() == 0


def test_history_mends_a_case_that_the_feed_began_in_the_middle():
    rig = Rig()
    assert rig.send(event("c", "C", 2))[0]["flags"] == ["partial"]
    [mended] = rig.load(trace("AB", "c"))
    assert (mended["flags"], forecast_of(mended)) == (["backfilled"], forecast_of(whole("ABC")[-1]))


def test_a_watched_attribute_is_compared_with_the_value_in_force():
    rig = Rig(mapping={"attributes": {"p": "p"}, "only_when_changed": ["p"]})
    events = [Event("A", START, attributes={"p": "hi"}), Event("B", START + HOUR)]
    rig.load(Trace("c", events, finished=False))
    assert rig.send(event("c", "B", 2, p="hi"), event("c", "B", 3)) == []
    assert rig.send(event("c", "B", 4, p="lo"))[0]["position"] == 3


def test_history_raises_no_past_alerts():
    rules = [{"name": "odd", "kind": "surprise"}, {"name": "idle", "kind": "silence", "after": 60}]
    rig = Rig(alerts={"rules": rules})
    rig.now += 3 * 3600
    rig.load(trace("AEAE", "c", finished=False))
    assert rig.alerts == []


def test_a_log_cut_at_a_date_with_an_overlap_streams_as_the_whole_log():
    traces, cut = log("ABCD", "ABBCE", "ACD", copies=8), START + 12 * HOUR
    export = [
        Trace(t.case_id, before, finished=len(before) >= 3)  # some only look finished
        for t in traces
        if (before := [e for e in t.events if e.time <= cut])
    ]
    stream = list(stream_order(traces))
    rig = Rig(partitions=3)
    rig.load(*select_cases(export, CaseSettings()).traces)
    later = [
        prediction
        for message in messages_of(item for item in stream if item[1].time > cut - 2 * HOUR)
        for prediction in rig.send(message)
    ]
    expected = Rig().send(*messages_of(stream))[-sum(e.time > cut for _, e, _ in stream) :]
    assert list(map(answer, later)) == list(map(answer, expected))


def test_finished_cases_are_kept_while_the_log_shows_that_they_may_go_on():
    day = 24 * HOUR
    paused = Trace("paused", [Event("A", START), Event("B", START + 50 * day)])
    old, recent = trace("AB", "old"), trace("AB", "recent", START + 60 * day)
    current = trace("A", "current", START + 100 * day, finished=False)
    selection = select_cases([old, paused, recent, current], CaseSettings())
    assert [t.case_id for t in selection.traces] == ["paused", "recent", "current"]


def test_a_large_case_is_compressed_and_one_too_large_is_refused():
    def sealed(note):
        events = [Event("A", START + n, attributes={"note": note()}) for n in range(20)]
        selection = select_cases([Trace("c", events, finished=False)], CaseSettings())
        return letters(selection, CaseSettings())[0][1]

    rig = Rig()
    rig.inbox[0].append(sealed(lambda: "x" * 100_000))
    rig.deliver()
    assert rig.predictions[0]["position"] == 20
    noise = random.Random(0)
    with pytest.raises(UserError, match="Case c takes"):
        sealed(lambda: noise.randbytes(50_000).hex())


@pytest.mark.parametrize(
    ("large", "cause"),
    [
        ({"attributes": {"note": "x" * 1_200_000}}, "attributes take"),
        ({"resource": "x" * 1001}, "a name"),
    ],
)
def test_an_event_past_the_limits_of_the_feed_is_refused_however_well_it_compresses(large, cause):
    export = [Trace("c", [Event("A", START, **large)], finished=False)]
    with pytest.raises(UserError, match=f"Case c.*{cause}"):
        letters(select_cases(export, CaseSettings()), CaseSettings())
