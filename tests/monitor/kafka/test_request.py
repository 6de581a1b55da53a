import json
import shlex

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
