"""Every command on a secured broker, each as its own user with exactly what `aston topics` asks."""

import json
import urllib.request
from contextlib import ExitStack

from model.event_message import event_message
from monitor.kafka.names import TOPICS
from monitor.kafka.reading import read_topic
from monitor.kafka.rights import NEEDS
from monitor.store import ModelStore
from tests.commands import aston, request_for
from tests.models import small_checkpoint
from tests.processes import Process
from tests.secured import PASSWORD
from tests.traces import HOUR, START, trace

SILENCE = {"name": "Quiet", "kind": "silence", "after": "1d"}


def write_log(path, *traces):
    messages = (event_message(t.case_id, event) for t in traces for event in t.events)
    path.write_text("".join(json.dumps(message) + "\n" for message in messages))
    return path


def status(dashboard):
    address = dashboard.wait_for(lambda: dashboard.stdout.strip(), "its address")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{address}api/status") as response:
        return json.load(response)


def test_the_whole_system_runs_with_exactly_the_printed_rights(secured, namespace, tmp_path):
    # No name is the namespace's own, so a command that ignored these would lack its rights.
    kinds = (*TOPICS, "open_cases", "worker_group", "transaction_prefix")
    names = {kind: f"{kind}.{namespace}" for kind in kinds}
    sections = {
        "topics": names | {"partitions": 2},
        "models": {"store": str(tmp_path / "models")},
        "cases": {"end_activities": ["E"]},
        "alerts": {"rules": [SILENCE]},
        "trainer": {"report_every": 0},
        "logging": {"level": "debug"},
    }
    team = secured.superuser(**sections)
    for command in NEEDS:
        secured.provide(request_for(team, command, f"User:{command}"))
    ModelStore(team.models).publish(small_checkpoint(), [])
    users = {name: secured.user(name, **sections) for name in NEEDS}

    def run(command, *options):
        return aston(command, *options, settings=users[command])

    def start(command, *options):
        return stack.enter_context(Process(command, *options, settings=users[command]))

    def published(kind):
        return [
            record.value and json.loads(record.value) for record in read_topic(team, names[kind])
        ]

    def followed():
        predictions = map(json.loads, tail.stdout.split("\n")[:-1])
        return [(message["case_id"], message["position"]) for message in predictions]

    export = write_log(tmp_path / "export.jsonl", trace("AB", "old"), trace("A", "quiet"))
    feed = write_log(
        tmp_path / "feed.jsonl", trace("C", "old", START + 2 * HOUR), trace("ABCE", "new")
    )
    with ExitStack() as stack:
        worker, trainer = start("worker"), start("trainer", "--port", 0)
        dashboard, tail = start("dashboard", "--port", 0), start("tail", "--from-beginning")
        assert not run("backfill", export, "--all-open").failed
        assert not run("replay", feed).failed
        worker.wait_for(lambda: {("old", 3), ("new", 4), ("quiet", 1)} <= set(followed()))
        assert "0.0% of these events" in run("check").stdout
        dashboard.wait_for(
            lambda: (status(dashboard)["open"], status(dashboard)["finished"]) == (2, 1)
        )
        dashboard.wait_for(lambda: status(dashboard)["worker_lag"] is not None)
        trainer.wait_for(lambda: published("models"), "a report of live accuracy")
        worker.wait_for(lambda: published("alerts"), "an alert")

        assert "Workers are running" in run("reset", "--to", "latest", "--yes").stderr
        assert worker.stop() == 0
        reset = run("reset", "--to", "earliest", "--yes")
        assert "forget 2 open and 1 ended cases" in reset.stdout
        states = [alert["state"] for alert in published("alerts")]
        assert states.count("raised") == states.count("cleared")
        assert not any({r.key: r.value for r in read_topic(team, names["open_cases"])}.values())
        dashboard.wait_for(lambda: status(dashboard)["open"] == 0)

        # The feed is answered again, and the backfill is forgotten.
        before = len(followed())
        successor = start("worker")
        successor.wait_for(lambda: len(followed()) == before + 5)
        assert sorted(followed()[before:]) == [("new", n) for n in (1, 2, 3, 4)] + [("old", 1)]
        dashboard.wait_for(lambda: status(dashboard)["open"] == 1)

        for process in (worker, successor, trainer, dashboard, tail):
            assert PASSWORD not in process.stderr
            assert "uthoriz" not in process.stderr
        assert trainer.metric("aston_trainer_failures_total") == 0
