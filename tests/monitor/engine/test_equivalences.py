"""Two routes to one answer: batches, restarts, partitions and the offline run change nothing."""

import json
from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2

from model.errors import UserError
from model.event_message import parse_event
from model.events import stream_order
from monitor.engine.journal import Restorer
from monitor.engine.offline import OfflineRun
from monitor.engine.traces import TraceAssembler, stored_cases
from monitor.kafka.partitioning import home_partition
from monitor.messages import encode
from tests.shards import TOPICS, Rig, answer, engine_for, event, forecast_of, messages_of
from tests.traces import log

UNTIDY = st.lists(
    st.builds(
        event,
        st.sampled_from(["x", "y:1", "é"]),
        st.sampled_from("ABCDE?"),
        st.integers(0, 6),
        end=st.sampled_from([False, False, False, True]),
        event_id=st.sampled_from([None, None, "1", "2"]),
    ),
    max_size=30,
)
RULES = {
    "cases": {"end_activities": ["E"], "idle": 3, "grace": 4},
    "alerts": {
        "rules": [
            {"name": "d", "kind": "chance", "activity": "D", "threshold": 0.4},
            {"name": "odd", "kind": "surprise", "threshold": 0.05},
        ]
    },
}
LOG = log("ABCD", "ABBCE", "ACD", "AXB", copies=20)


def offline(messages, **sections):
    stream = [parse_event(json.dumps(message).encode(), UTC) for message in messages]
    return [json.loads(encode(m)) for m in OfflineRun(engine_for(**sections)).predict(stream)]


@pytest.mark.parametrize("strategy", ["argmax", "random", "beam", "beam_normalized", "consensus"])
def test_batches_of_1_and_of_256_agree_byte_for_byte(strategy):
    def lines(batch):
        run = OfflineRun(engine_for(search={"strategy": strategy}))
        return [encode(message) for message in run.predict(stream_order(LOG), batch)]

    assert len(lines(1)) > 256
    assert lines(1) == lines(256)


@given(UNTIDY)
def test_the_stream_agrees_with_the_offline_run(messages):
    streamed = Rig(**RULES).send(*messages)
    assert [p | {"run": None, "source": None} for p in streamed] == offline(messages, **RULES)


@given(UNTIDY)
def test_one_batch_gives_what_single_events_give(messages):
    together, apart = Rig(**RULES), Rig(**RULES)
    together.send(*messages)
    for message in messages:
        apart.send(message)
    for topic in TOPICS:
        assert getattr(together, topic) == getattr(apart, topic)


@given(UNTIDY, st.randoms(use_true_random=False))
def test_restarts_and_compaction_change_nothing(messages, random):
    steady, shaken = Rig(**RULES), Rig(**RULES)
    for message in messages:
        seconds = random.choice([0, 0, 2])
        for rig in (steady, shaken):
            rig.send(message)
            rig.wait(seconds)
        shaken.restart(compact=random.random() < 0.5)
    for topic in TOPICS:
        in_any_order = [sorted(map(json.dumps, getattr(rig, topic))) for rig in (steady, shaken)]
        assert in_any_order[0] == in_any_order[1]


def test_events_on_the_wrong_partition_reach_their_case():
    messages = messages_of(stream_order(LOG))
    rig = Rig(partitions=4)
    for number, message in enumerate(messages):
        rig.send(message, partition=number % 4)
    assert rig.engine.counts["forwarded"] > len(messages) / 2
    assert list(map(answer, rig.predictions)) == list(map(answer, offline(messages)))
    assert [p["source"]["partition"] for p in rig.predictions[:4]] == [0, 1, 2, 3]


def test_correctly_keyed_events_are_not_forwarded():
    rig = Rig(partitions=4)
    for message in messages_of(stream_order(LOG)):
        rig.send(message, partition=(murmur2(message["case_id"].encode()) & 0x7FFFFFFF) % 4)
    assert rig.engine.counts["forwarded"] == 0


def test_a_closing_event_that_overtakes_the_first_does_not_split_the_case():
    rig = Rig(partitions=2)
    home = home_partition("c", 2)
    rig.send(event("c", "A", 0), event("c", "B", 1), partition=1 - home, deliver=False)
    rig.now += 1
    rig.send(event("c", "C", 2, end=True), partition=home, deliver=False)
    rig.restart()
    rig.deliver()
    assert [p["position"] for p in rig.predictions] == [1, 2, 3]
    assert [e["activity"] for e in rig.cases[-1]["events"]] == ["A", "B", "C"]


def test_a_new_model_answers_from_the_whole_prefix():
    rig = Rig()
    rig.send(event("c", "A", 0), event("c", "B", 1))
    rig.engine.swap("v2", engine_for(search={"width": 2}).predictor)
    [after] = rig.send(event("c", "C", 2))
    whole = [event("c", name, hour) for hour, name in enumerate("ABC")]
    assert after["model"] == "v2"
    assert forecast_of(after) == forecast_of(offline(whole, search={"width": 2})[-1])


def test_cases_can_be_had_without_a_model():
    messages = messages_of(stream_order(LOG))[:100]
    rig = Rig()
    rig.send(*messages)
    assembler = TraceAssembler(rig.engine.settings)
    ended = [t for m in messages if (t := assembler.add(json.dumps(m).encode()))]
    assert [trace.case_id for trace in ended] == [case["case_id"] for case in rig.cases]
    stored = {case.case_id: case.events for case in stored_cases(rig.state[0])}
    assert stored
    assert stored == {trace.case_id: trace.events for trace in assembler.open_traces()}


def test_state_of_format_1_opens_whole():
    restorer = Restorer()
    for key, value in [
        (b"e1:a:b", b'[1,"0:b7",2,0,5,0,null,"A",10,"r","start","i",{"n":1},0]'),
        (b"e2:a:b", b'[1,"0:b7",2,0,5,0,null,"C",3000000,null,null,null,null,1]'),
        (b"e3:a:b", b'[1,"0:b7",3,0,5,0,null,"C",3000000,null,null,null,null]'),
        (b"e4:a:b", b'[1,"0:b7",0,2,6,-4,[0,9,12,false],"B",20,null,null,null,null]'),
        (b"aa:b", b'[1,"0:b7",{"Late":["deadline",2,true,3]}]'),
        (b"c", b"[1,60000]"),
    ]:
        restorer.add(key, value)
    case = restorer.cases["a:b"]
    assert [event.activity for event in case.events] == ["A", "B", "C"]
    assert (case.events[0].lifecycle, case.events[0].attributes) == ("start", {"n": 1})
    assert (case.status.name, case.seen, case.shift, case.closer.sent) == ("CLOSED", 6, -4, 12)
    assert (case.unmatched, case.alarms["Late"].episode) == (case.events[:1], 2)
    assert restorer.clock == 60000


def test_state_of_a_later_format_is_refused():
    with pytest.raises(UserError, match="newer aston-monitor"):
        Restorer().add(b"e1:a", b'[2,"0:1",0,0,0,0,null,"A",1,null,null,null,null]')
