import json
import os
import pty
import subprocess
import sys
import threading
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from model.events import Event, Trace
from monitor.config import Settings
from monitor.kafka.topics import Names
from monitor.messages import REPLAY_HEADER
from monitor.replay import Plan, replay
from monitor.store import ModelStore
from tests.commands import aston
from tests.logs import as_csv
from tests.models import small_checkpoint
from tests.streams import Follower
from tests.traces import HOUR, START, log, trace

LOG = log("ABE", "ABE", "AB")
ENDS = {"ASTON_CASES__END_ACTIVITIES": '["E"]'}


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(as_csv(LOG))
    return path


def printed(*arguments, **options):
    outcome = aston("replay", *arguments, "--stdout", **options)
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def sent(traces, plan):
    messages = []
    replay(traces, plan, lambda key, value: messages.append(json.loads(value)))
    return messages


def test_cases_are_interleaved_and_only_finished_ones_are_ended(path):
    steps = [m["case_id"][1] + m["activity"] + "." * ("end" in m) for m in printed(path, env=ENDS)]
    assert steps == ["0A", "0B", "1A", "0E.", "1B", "2A", "1E.", "2B"]
    assert printed(path, "--all-finished", env=ENDS)[-1]["end"] is True


def test_each_lap_has_ids_of_its_own():
    messages = sent([trace("A", "c"), trace("A", "c~2")], Plan(laps=3))
    assert len({message["case_id"] for message in messages}) == len(messages) == 6


def test_an_endless_loop_can_be_stopped():
    stop = threading.Event()
    assert (
        replay(LOG, Plan(laps=None), lambda key, _: key == b"c0~9" and stop.set(), None, stop) == 65
    )


def test_shifting_keeps_the_pauses_and_moves_due_dates():
    due = {"due": "2024-03-14", "code": "2024-13-99"}
    before = datetime.now(UTC)
    events = [Event("A", START, attributes=due), Event("B", START + HOUR)]
    first, last = sent([Trace("c", events)], Plan(shift_to_now=True))
    start, end = (datetime.fromisoformat(message["timestamp"]) for message in (first, last))
    assert before - timedelta(seconds=1) <= end <= datetime.now(UTC) + timedelta(seconds=1)
    assert end - start == timedelta(hours=1)
    assert (datetime.fromisoformat(first["attributes"]["due"]).date() - start.date()).days in (
        9,
        10,
        11,
    )
    assert first["attributes"]["code"] == "2024-13-99"


def test_a_mistyped_year_is_not_what_is_shifted_to_now():
    traces = [*log("AB", copies=100), trace("A", "typo", START + 10**6 * HOUR)]
    before = datetime.now(UTC) - timedelta(seconds=1)
    *_, last, typo = sent(traces, Plan(shift_to_now=True))
    assert datetime.fromisoformat(last["timestamp"]) >= before
    assert typo["timestamp"] == last["timestamp"]


@pytest.mark.parametrize("plan", [Plan(speed=72_000), Plan(rate=20)])
def test_no_event_is_sent_before_it_is_due(plan):
    start, moments = time.monotonic(), []
    replay([trace("ABCD")], plan, lambda *_: moments.append(time.monotonic() - start))
    assert [moment >= 0.049 * step for step, moment in enumerate(moments)] == [True] * 4


def test_only_the_untrained_cases(path, tmp_path):
    settings = Settings(models={"store": str(tmp_path / "models")})
    ModelStore(settings.models).publish(small_checkpoint(), LOG[:2])
    assert {m["case_id"] for m in printed(path, "--untrained", settings=settings)} == {"c2"}
    ModelStore(settings.models).publish(small_checkpoint(), LOG)
    assert "every case" in aston("replay", path, "--untrained", settings=settings).stderr


@pytest.mark.parametrize("pace", [("--speed", 0), ("--rate", "nan"), ("--rate", 1, "--speed", 1)])
def test_a_bad_pace_is_refused(path, pace):
    outcome = aston("replay", path, "--stdout", *pace)
    assert outcome.failed
    assert pace[0] in outcome.stderr


def test_a_paced_replay_prints_at_once_and_cannot_steer_the_terminal(path):
    path.write_bytes(as_csv([trace(["Ä\x9b2J", "B"])]))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "monitor", "replay", path, "--stdout", "--speed", "1"]
    with subprocess.Popen(command, stdout=terminal) as process, os.fdopen(screen, "rb") as lines:
        os.close(terminal)
        line = lines.readline()
        process.kill()
    assert b"\x9b" not in line
    assert json.loads(line)["activity"] == "Ä\x9b2J"


def test_a_reader_that_leaves_is_no_error(path):
    command = [sys.executable, "-m", "monitor", "replay", path, "--stdout", "--loop"]
    env = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=env
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert len(process.stderr.readlines()) == 1


def test_kafka_gets_each_case_in_order_under_its_key(path, kafka_settings):
    outcome = aston("replay", path, "--laps", 50, settings=kafka_settings)
    assert "Sent 400 events" in outcome.stderr
    with Follower(kafka_settings, Names.of(kafka_settings).events, lambda record: record) as topic:
        while len(topic.kept) < 400:
            time.sleep(0.05)
    found, expected = defaultdict(list), defaultdict(list)
    for record in topic.kept:
        assert record.headers() == [REPLAY_HEADER]
        found[record.key().decode()].append(json.loads(record.value()))
    for message in printed(path, "--laps", 50):
        expected[message["case_id"]].append(message)
    assert found == expected


def test_nothing_is_sent_that_the_mapping_would_reject(path, kafka_settings):
    env = {"ASTON_MAPPING__CASE_ID": "order.id"}
    outcome = aston("replay", path, settings=kafka_settings, env=env)
    assert outcome.failed
    assert "without [mapping]" in outcome.stderr
