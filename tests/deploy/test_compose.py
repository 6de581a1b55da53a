"""compose.yaml's commands and variables, Kafka's too, run as processes on loopback."""

import json
import re
import subprocess
import sys
import urllib.request
from contextlib import ExitStack

import pytest
import yaml

from monitor.config import Settings
from monitor.kafka.local import free_ports
from monitor.store import ModelStore
from tests.deploy.tools import DEPLOY, grafana_queries, run_tool
from tests.models import small_checkpoint
from tests.processes import Process

TOKEN = "0123456789abcdef"
LOG = """\
case_id,activity,timestamp
1,A,2025-02-03T09:00:00Z
1,B,2025-02-03T10:00:00Z
2,A,2025-02-03T11:00:00Z
2,B,2025-02-03T12:00:00Z
"""


@pytest.fixture
def services():
    variables = {"DASHBOARD_TOKEN": TOKEN, "LOG_FILE": "log.csv"}
    options = ("-f", DEPLOY / "compose.yaml", "--profile", "replay", "config")
    return yaml.safe_load(run_tool("docker-compose", *options, env=variables).stdout)["services"]


@pytest.fixture
def without_torch(tmp_path):
    """The variables under which a process lacks PyTorch, as the slim image does."""
    (tmp_path / "slim").mkdir()
    (tmp_path / "slim/torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    return {"PYTHONPATH": str(tmp_path / "slim")}


def localised(value, places):
    """With this machine's addresses and folders for the containers'."""
    # A port that was filled in before, such as 38080, stays whole.
    pattern = "|".join(rf"\b{old}" if old.isdigit() else re.escape(old) for old in places)
    return json.loads(re.sub(pattern, lambda found: str(places[found[0]]), json.dumps(value)))


def get(port, path):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.read().decode()


def test_the_composed_system_serves_what_the_rules_and_panels_ask(
    services, local_kafka, without_torch, tmp_path
):
    (tmp_path / "log.csv").write_text(LOG)
    ModelStore(Settings(models={"store": str(tmp_path / "models")}).models).publish(
        small_checkpoint(), []
    )
    free = free_ports(7)
    ports = dict(zip(("worker", "trainer", "dashboard", "replay"), free[3:], strict=True))
    places = {":19092": f":{free[0]}", ":9092": f":{free[1]}", ":9093": f":{free[2]}"}
    places |= {"/var/lib/kafka/": "", "/var/lib/aston": tmp_path, "/logs": tmp_path}
    services = localised(services, places)
    services = localised(services, {"kafka:": "127.0.0.1:", "0.0.0.0": "127.0.0.1"})

    def start(name):
        service = localised(services[name], {"8080": ports[name]})
        slim = without_torch if "slim" in service["image"] else {}
        return stack.enter_context(Process(*service["command"], env=service["environment"] | slim))

    def is_healthy(name):
        _, _, *arguments = localised(services[name]["healthcheck"]["test"], {"8080": ports[name]})
        return not subprocess.run(
            [sys.executable, *arguments], env={}, capture_output=True
        ).returncode

    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): value
        for name, value in services["kafka"]["environment"].items()
    }
    with local_kafka(properties=properties), ExitStack() as stack:
        running = {name: start(name) for name in ports}
        assert running.pop("replay").wait() == 0
        running["dashboard"].wait_for(lambda: running["dashboard"].stdout)
        running["worker"].wait_for(
            lambda: json.loads(get(ports["dashboard"], "/api/status"))["finished"] == 2
        )
        running["trainer"].wait_until_ready()
        assert all(map(is_healthy, running))
        served = running["worker"].get("/metrics")[1] + running["trainer"].get("/metrics")[1]

    queries = [*grafana_queries(), (DEPLOY / "prometheus/rules.yml").read_text()]
    asked = set(re.findall(r"\b(?:aston|process)_\w+", " ".join(queries)))
    assert asked - set(re.findall(r"\w+", served)) == set()


def test_the_slim_image_says_that_it_cannot_train(tmp_path, without_torch):
    (tmp_path / "log.csv").write_text(LOG)
    with Process("train", tmp_path / "log.csv", env=without_torch) as training:
        assert training.wait() == 1
        assert training.stderr.splitlines()[-1].startswith("Error: This command needs PyTorch")
