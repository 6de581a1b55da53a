import json
import re
import shlex
from pathlib import Path

from monitor.kafka.rights import NEEDS
from tests.brokers import create_topic
from tests.commands import aston


def test_the_request_follows_the_input_and_may_not_write_to_it(kafka_settings, namespace):
    create_topic(kafka_settings, f"{namespace}.events", 6)
    request = json.loads(aston("topics", "--format", "json", settings=kafka_settings).stdout)

    partitions = {topic["name"].split(".")[1]: topic["partitions"] for topic in request["topics"]}
    assert (partitions["inbox"], partitions["state"], partitions["alerts"]) == (6, 6, 4)
    granted = {acl["name"]: acl["operations"] for acl in request["acls"]}
    assert granted[f"{namespace}.events"] == ["DescribeConfigs", "Read"]
    tables = aston("topics", settings=kafka_settings).stdout
    assert all(name in tables for name in granted)


def test_it_works_before_access_is_granted(secured):
    settings = secured.user("not-yet-known", topics={"partitions": 12})
    principal = "User:CN=aston, O=Desk & Co's"
    outcome = aston("topics", "--format", "shell", "--principal", principal, settings=settings)

    assert "Assuming it has 12 partitions" in outcome.stderr
    commands = [shlex.split(line) for line in outcome.stdout.splitlines()[3:]]
    (state,) = [" ".join(words) for words in commands if "cleanup.policy=compact" in words]
    assert "--topic aston.state --partitions 12 --replication-factor 3" in state
    assert all(principal in words for words in commands if words[0] == "kafka-acls.sh")


def test_the_manual_lists_the_rights_that_are_asked_for():
    page = (Path(__file__).parents[3] / "docs/kafka.md").read_text()
    page = page.replace("the group", "`worker_group`")
    page = page.replace("the transactional ids", "`transaction_prefix`")
    for role in NEEDS.keys() - {"replay"}:
        cells = re.search(rf"^\| `{role}` \|(.*)\|(.*)\|$", page, re.MULTILINE).groups()
        listed = [set(re.findall(r"`(\w+)`", cell)) for cell in cells]
        assert listed == [set(NEEDS[role].get(each, ())) for each in ("Read", "Write")]
