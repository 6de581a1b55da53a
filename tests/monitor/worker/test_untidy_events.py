"""Events as real feeds bring them, through a worker on Apache Kafka."""

import base64
import json
import random
import zlib
from contextlib import ExitStack, contextmanager
from itertools import islice

import pytest

from monitor.kafka.topics import Names, prepare_topics
from tests.models import small_checkpoint
from tests.processes import PATIENCE, Process
from tests.shards import event, plain
from tests.streams import Follower, Oracle, new_producer, random_stream, send

MAX_EVENTS = 60


class System:
    def __init__(self, settings, stack):
        self.settings, self._stack = settings, stack
        self.names = names = Names.of(settings)
        prepare_topics(settings)
        self.oracle = Oracle(settings, v1=small_checkpoint())
        self.producer = new_producer(settings)
        self.predictions, self.cases, self.rejected = (
            stack.enter_context(Follower(settings, topic)).kept
            for topic in (names.predictions, names.cases, names.rejected)
        )
        self.start_worker()

    def start_worker(self):
        process = Process("worker", "--port", 0, settings=self.settings)
        self.worker = self._stack.enter_context(process)

    def send(self, key, *messages):
        values = (m if isinstance(m, bytes | None) else json.dumps(m).encode() for m in messages)
        send(self.producer, self.names.events, [(key.encode(), value) for value in values])

    def wait_for(self, kept, case_id, count):
        def found():
            return [message for message in kept if message["case_id"] == case_id]

        self.worker.wait_for(lambda: len(found()) >= count, f"{count} messages on {case_id}")
        return found()

    def check(self, case_id, *expected):
        """Each of the case's predictions is given as its prefix, and then its flags."""
        found = self.wait_for(self.predictions, case_id, len(expected))
        assert len(found) == len(expected)
        for message, (prefix, *flags) in zip(found, expected, strict=True):
            events = [plain(name, hour) for hour, name in enumerate(prefix) if name not in "-."]
            closed = prefix.endswith(".")
            answer = self.oracle.answer(case_id, events, closed, arrived=message["timestamp"])
            assert {key: message[key] for key in answer} == answer
            assert message["flags"] == flags
        return found


@contextmanager
def running(settings):
    with ExitStack() as stack:
        yield System(settings, stack)


@pytest.fixture(scope="module")
def system(broker, configured):
    rules = {"end_activities": ["Z"], "max_events": MAX_EVENTS}
    with running(configured(broker, cases=rules, events={"timezone": "Europe/Madrid"})) as system:
        yield system


def steps(case_id, activities):
    """An event in each hour. "-" is an hour without one, and a final "." marks the end."""
    events = [event(case_id, name, h) for h, name in enumerate(activities) if name not in "-."]
    return [*events[:-1], events[-1] | {"end": activities.endswith(".")}]


def test_xes_names_numeric_ids_and_local_times(system):
    first = {"case:concept:name": 17, "concept:name": "A", "time:timestamp": "2024-03-04 10:00:00"}
    system.send("17", first, event("17", "B", 1), event(17.0, "C", 2))
    system.check("17", ["A"], ["AB"], ["ABC"])


def test_a_late_event_is_put_in_order_after_its_ties(system):
    a, b, c, d = steps("late", "ABCD.")
    system.send("late", a, c, b, d, event("late", "E", 1))
    *_, finished = system.wait_for(system.cases, "late", 2)
    assert [step["activity"] for step in finished["events"]] == list("ABECD")
    system.send("early", *(steps("early", "ABC")[place] for place in (0, 2, 1)))
    system.check("early", ["A"], ["A-C"], ["ABC", "late"])


def test_a_repeated_event_id_is_counted_and_changes_nothing(system):
    system.worker.wait_until_ready()
    before = system.worker.metric("aston_duplicates_total")
    a, b, c = (step | {"event_id": step["activity"]} for step in steps("repeat", "ABC"))
    system.send("repeat", a, b, a, b | {"activity": "D"}, c)
    system.check("repeat", ["A"], ["AB"], ["ABC"])
    assert system.worker.metric("aston_duplicates_total") == before + 2


def test_an_end_activity_ends_a_case_and_a_later_event_reopens_it(system):
    a, z, b = steps("reopen", "AZB")
    system.send("reopen", a, z, z, b)
    system.check("reopen", ["A"], ["AZ."], ["AZB", "reopened"])
    assert [case["outcome"] for case in system.wait_for(system.cases, "reopen", 1)] == ["ended"]


def test_after_an_end_mark_an_event_is_late_or_begins_a_new_run(system):
    a, b, c = steps("twice", "ABC.")
    system.send("twice", a, c, c, b, a, b, c)
    first_run = ["A"], ["A-C."], ["ABC.", "late"]
    found = system.check("twice", *first_run, ["A", "reused_id"], ["AB"], ["ABC."])
    assert len({message["run"] for message in found}) == 2


def test_what_cannot_be_taken_is_rejected_and_the_stream_goes_on(system):
    a, b = steps("bad", "AB")
    bad = {
        "invalid_json": b"\xff\xfe",
        "missing_field": json.dumps({"case_id": "bad"}).encode(),
        "invalid_field": json.dumps(b | {"activity": ["B"]}).encode(),
        "invalid_timestamp": json.dumps(b | {"timestamp": "yesterday"}).encode(),
        "field_too_long": json.dumps(b | {"resource": "r" * 1001}).encode(),
        "too_deep": b'{"attributes": ' + b"[" * 100_000,
        "too_large": json.dumps(b | {"padding": "p" * 900_000}).encode(),
    }
    system.send("bad", a, *bad.values(), b)
    system.check("bad", ["A"], ["AB"])
    system.send("long", *steps("long", "A" + "B" * MAX_EVENTS))
    system.worker.wait_for(lambda: len(system.rejected) == len(bad) + 1)
    assert [message["reason"] for message in system.rejected] == [*bad, "case_too_long"]
    for message, sent in zip(system.rejected, bad.values(), strict=False):
        kept = base64.b64decode(message["value_base64"])
        assert sent.startswith(kept)
        assert message["truncated"] == (kept != sent)
        assert system.worker.metric("aston_rejected_total", reason=message["reason"]) == 1


def test_an_unknown_activity_is_answered_and_counted(system):
    system.worker.wait_until_ready()
    before = system.worker.metric("aston_unknown_activities_total")
    system.send("new", *steps("new", "AXB"))
    system.check("new", ["A"], ["AX"], ["AXB"])
    assert system.worker.metric("aston_unknown_activities_total") == before + 1


WAYS = {
    "unkeyed": lambda key, rng: (None, rng.randrange(4)),
    "other-key": lambda key, rng: (b"clerk-%d" % rng.randrange(9), -1),
    "two-partitioners": lambda key, rng: (key, rng.choice([-1, zlib.crc32(key) % 4])),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_case_that_is_spread_over_partitions_keeps_its_whole_prefix(system, way):
    oracle, rng = Oracle(system.settings, v1=small_checkpoint()), random.Random(3)
    for case_key, value in oracle.note(islice(random_stream(3, running=5, prefix=way), 100)):
        key, partition = WAYS[way](case_key, rng)
        system.producer.produce(system.names.events, value, key, partition)
    system.producer.flush(PATIENCE)
    for case_id, events in oracle.cases.items():
        found = system.wait_for(system.predictions, case_id, len(events))
        assert [message["position"] for message in found] == list(range(1, len(events) + 1))
        assert oracle.is_right(found[-1])


def test_an_idle_case_expires_and_reopens_in_another_worker(broker, configured):
    settings = configured(broker, cases={"idle": "1s"}, topics={"partitions": 1})
    with running(settings) as system:
        a, b, c = steps("idle", "ABC")
        system.send("idle", a, b)
        system.worker.wait_for(lambda: any(len(case["events"]) == 2 for case in system.cases))
        assert {case["outcome"] for case in system.cases} == {"expired"}
        assert system.worker.stop() == 0
        system.start_worker()
        system.send("idle", c)
        *_, last = system.wait_for(system.predictions, "idle", 3)
        events = [plain(name, hour) for hour, name in enumerate("ABC")]
        assert system.oracle.answer("idle", events, closed=False).items() <= last.items()
        assert last["flags"] == ["reopened"]
