"""What can be said of deploy/ without a container engine, a cluster or systemd running."""

import json
import re
import shlex
import sys

import kubernetes_validate
import yaml
from typer.main import get_command

from monitor.cli import build_app
from monitor.config import load_settings
from tests.deploy.tools import DEPLOY, grafana_queries, run_tool

KUBERNETES = DEPLOY / "kubernetes"


def parse_command(words):
    """Raises if `aston` would not take these arguments."""
    return (
        get_command(build_app(words[0])).commands[words[0]].make_context("aston", words[1:]).params
    )


def manifests():
    files = yaml.safe_load((KUBERNETES / "kustomization.yaml").read_text())["resources"]
    return [each for file in files for each in yaml.safe_load_all((KUBERNETES / file).read_text())]


def test_the_manifests_fit_the_schemas_of_kubernetes():
    built_in = [manifest for manifest in manifests() if manifest["kind"] != "ScaledObject"]
    assert len(built_in) == 5
    for manifest in built_in:
        kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)


def test_each_pod_serves_where_it_is_probed():
    for manifest in (each for each in manifests() if each["kind"] == "Deployment"):
        (container,) = manifest["spec"]["template"]["spec"]["containers"]
        options = parse_command(container["args"])
        assert container["ports"] == [{"name": "http", "containerPort": options["port"]}]
        assert str(options["config"]) == f"{container['volumeMounts'][0]['mountPath']}/config.toml"
    assert load_settings(KUBERNETES / "config.toml").kafka.uses_tls


def test_the_unit_is_sound(tmp_path):
    unit = (DEPLOY / "systemd/aston@.service").read_text()
    program, *arguments = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    (tmp_path / "aston@.service").write_text(unit.replace(program, sys.executable))
    complaints = run_tool("systemd-analyze", "verify", tmp_path / "aston@worker.service").stderr
    assert "aston" not in complaints
    for service in ("worker", "trainer", "dashboard"):
        assert parse_command([word.replace("%i", service) for word in arguments])["config"]


def test_prometheus_takes_the_rules_and_they_fire_when_they_should():
    run_tool("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    tested = run_tool("promtool", "test", "rules", DEPLOY.parent / "tests/deploy/rules.yml")
    assert "SUCCESS" in tested.stdout


def test_prometheus_takes_the_dashboards_queries(tmp_path):
    (scaled,) = (each for each in manifests() if each["kind"] == "ScaledObject")
    queries = [*grafana_queries(), scaled["spec"]["triggers"][0]["metadata"]["query"]]
    rules = [{"record": f"query_{n}", "expr": query} for n, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    checked = run_tool("promtool", "check", "rules", tmp_path / "rules.yml")
    assert f"{len(queries)} rules found" in checked.stdout
