"""docs/dashboard.md and docs/alerts.md against the real answers."""

import json
import re
from pathlib import Path

from monitor.dashboard.index import Query
from monitor.messages import encode
from tests.outputs import alert, prediction
from tests.pages import events, fetch
from tests.shards import Rig, event

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "dashboard.md").read_text(encoding="utf-8")


def example(page):
    return json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])


def shape(value):
    if isinstance(value, dict):
        return {name: shape(each) for name, each in value.items()}
    return [shape(each) for each in value[:1]] if isinstance(value, list) else type(value)


def test_the_example_row_has_the_fields_of_a_real_one(server):
    server.give(prediction("x", resource="clerk"), alert("x"))
    assert shape(server.api("cases", only="alerting")["cases"][0]) == shape(example(PAGE))


def test_the_example_alert_has_the_fields_of_a_real_one():
    rig = Rig(alerts={"rules": [{"name": "Late", "kind": "deadline", "within": "1s"}]})
    rig.send(event("x", "A", 0))
    documented = example((DOCS / "alerts.md").read_text(encoding="utf-8"))
    assert shape(json.loads(encode(rig.alerts[0]))) == shape(documented)


def test_every_listed_request_is_answered_and_every_parameter_is_listed(server):
    server.give(prediction("x"))
    paths = re.findall(r"^\| `GET /(\S+)`", PAGE, re.MULTILINE)
    assert len(paths) == 6
    for path in paths:
        with fetch(server.address + path + "?id=x" * (path == "api/case")) as response:
            assert response.status == 200, path
    assert all(f"`{name}`" in PAGE for name in Query.__struct_fields__)


def test_the_example_subscription_hears_alerts(server):
    path = re.search(r"curl -N 'http://[^/]+/(.*)'", PAGE)[1]
    with fetch(server.address + path) as stream:
        server.give(prediction("x"), alert("x"))
        assert next(events(stream))[0] == "alert"
