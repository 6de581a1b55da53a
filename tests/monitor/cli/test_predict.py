import csv
import json
import os
import subprocess
import sys

import pytest

from model.events import stream_order
from monitor.config import Settings
from monitor.store import ModelStore
from tests.commands import aston
from tests.logs import as_csv
from tests.models import VARIANTS, small_checkpoint
from tests.processes import environment
from tests.shards import Rig, answer, event, messages_of
from tests.traces import HOUR, START, log, trace

LOG = log(*VARIANTS)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    settings = Settings(models={"store": str(tmp_path_factory.mktemp("models"))})
    for _ in range(2):
        ModelStore(settings.models).publish(small_checkpoint(), LOG)
    return settings


def saved(path, traces):
    path.write_bytes(as_csv(traces))
    return path


def lines(*messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def parsed(outcome):
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def test_a_log_gives_what_the_stream_gives(settings, tmp_path):
    path = saved(tmp_path / "log.csv", LOG)
    predictions = parsed(aston("predict", path, "--model", "v1", settings=settings))
    streamed = Rig().send(*messages_of(stream_order(LOG)))
    assert list(map(answer, predictions)) == list(map(answer, streamed))
    assert {(p["run"], p["source"]) for p in predictions} == {(None, None)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "stdin"])
def test_messages_are_taken_in_the_order_given(settings, tmp_path, encoding):
    text = lines(event("c", "A", 0), event("c", "C", 2), event("c", "B", 1))
    if encoding == "stdin":
        outcome = aston("predict", "-", "--strategy", "argmax", settings=settings, answer=text)
    else:
        (path := tmp_path / "events.jsonl").write_text(text, encoding=encoding)
        outcome = aston("predict", path, "--strategy", "argmax", settings=settings)
    assert [(p["activity"], p["flags"], p["strategy"], p["model"]) for p in parsed(outcome)] == [
        (activity, flags, "argmax", "v2")
        for activity, flags in (("A", []), ("C", []), ("B", ["late"]))
    ]


def test_bad_lines_are_named_and_the_others_answered(settings):
    text = lines(event("c", "A", 0), {"case_id": "c"}) + "x" * 3_000_000 + "\n\n"
    outcome = aston("predict", "-", settings=settings, answer=text + lines(event("c", "B", 1)))
    assert [p["position"] for p in parsed(outcome)] == [1, 2]
    assert "Line 2 is rejected (missing_field)" in outcome.stderr
    assert "Line 3 is rejected (too_large)" in outcome.stderr
    assert outcome.failed


def test_a_pipe_is_answered_line_by_line(settings, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "monitor", "predict", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | environment(settings),
        cwd=tmp_path,
    ) as process:
        for position, activity in enumerate("AB", 1):
            process.stdin.write(lines(event("c", activity, position)).encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["position"] == position
    assert process.returncode == 0


def test_open_cases_as_a_spreadsheet(settings, tmp_path):
    silent = trace("AB", "=1+1")
    fresh = trace("AB", "fresh", START + 500 * HOUR)
    path, output = saved(tmp_path / "log.csv", [*LOG, silent, fresh]), tmp_path / "open.csv"
    options = ("--open", "--deadline", "100h", "--output", output)
    aston(
        "predict", path, *options, settings=settings, env={"ASTON_CASES__END_ACTIVITIES": '["E"]'}
    )
    with output.open(encoding="utf-8-sig", newline="") as file:
        old, new = csv.DictReader(file)
    assert (old["case_id"], float(old["deadline_risk"])) == ("'=1+1", 1)
    assert old["earliest_finish"] >= new["last_event_at"]
    assert (new["next_activity"], new["expected_path"][-1]) == ("C", "E")
    assert float(new["deadline_risk"]) < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--strategy", "best"), "beam_normalized"),
        (("--model", "v9"), "v9"),
        (("--models", "nowhere"), "aston train"),
        (("--output", "x.csv"), "--open"),
    ],
)
def test_mistakes_are_explained(settings, options, message):
    outcome = aston("predict", "-", *options, settings=settings, answer="")
    assert outcome.failed
    assert message in outcome.stderr


@pytest.mark.parametrize(("content", "cause"), [("", "empty"), ('[{"case_id": 1}]', "JSON array")])
def test_a_bad_file_leaves_the_earlier_output_alone(settings, tmp_path, content, cause):
    (path := tmp_path / "events.jsonl").write_text(content)
    (output := tmp_path / "out.jsonl").write_text("earlier")
    assert cause in aston("predict", path, "--output", output, settings=settings).stderr
    assert output.read_text() == "earlier"
