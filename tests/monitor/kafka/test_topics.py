from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka.admin import ConfigResource
from structlog.testing import capture_logs

from model.errors import UserError
from monitor.config import Settings
from monitor.kafka import clients
from monitor.kafka.layout import config_findings, layout_of
from monitor.kafka.topics import Names, prepare_topics
from tests.brokers import create_topic
from tests.commands import request_for


def policy_of(settings, topic):
    with clients.admin(settings) as client:
        configs = client.describe_configs([ConfigResource("topic", topic)], config_filter="all")
    return configs["topic"][topic]["cleanup.policy"]["value"]


def test_private_topics_follow_the_input_even_when_services_race(kafka_settings):
    names = Names.of(kafka_settings)
    create_topic(kafka_settings, names.events, 7)
    with ThreadPoolExecutor() as pool:
        roles = ["worker", "worker", "dashboard", "backfill"]
        first, second, *_ = pool.map(lambda role: prepare_topics(kafka_settings, role), roles)

    assert first == second
    assert [first[name] for name in (names.inbox, names.state, names.predictions)] == [7, 7, 4]
    assert policy_of(kafka_settings, names.state) == "compact"
    assert policy_of(kafka_settings, names.inbox) == "delete"


def test_a_partition_mismatch_is_explained(kafka_settings):
    names = Names.of(kafka_settings)
    create_topic(kafka_settings, names.events, 3)
    create_topic(kafka_settings, names.state, 2, {"cleanup.policy": "compact"})
    with pytest.raises(UserError, match=r"state has 2 partitions.*events has 3.*raised to 3"):
        prepare_topics(kafka_settings)


def test_a_state_topic_with_the_brokers_defaults_is_refused(kafka_settings):
    create_topic(kafka_settings, Names.of(kafka_settings).state, 1)
    with pytest.raises(UserError, match=r"can expire \(cleanup.policy=delete, retention.ms=6048"):
        prepare_topics(kafka_settings)


@pytest.mark.parametrize(
    ("kind", "policy", "more", "fatal"),
    [
        ("state", "compact", {"retention.ms": "1"}, []),
        ("state", "compact,delete", {"retention.ms": "1"}, [True]),
        ("state", "delete", {"retention.ms": "-1", "retention.bytes": "9"}, [True]),
        ("state", "delete", {"retention.ms": "-1", "retention.bytes": "-1"}, [False]),
        ("open_cases", "delete", {"retention.ms": "1"}, [True]),
        ("inbox", "compact", {}, [True]),
        ("events", "compact", {"max.message.bytes": "100"}, [False]),
        ("predictions", "compact", {}, []),
        ("cases", "delete", {"max.message.bytes": "100"}, [False]),
    ],
)
def test_only_settings_that_lose_data_stop_a_service(kind, policy, more, fatal):
    findings = config_findings(kind, "topic", {"cleanup.policy": policy, **more})
    assert [finding.fatal for finding in findings] == fatal


@pytest.mark.parametrize(("brokers", "copies", "in_sync"), [(1, 1, None), (3, 3, "2"), (9, 3, "2")])
def test_topics_survive_the_loss_of_a_broker_where_they_can(brokers, copies, in_sync):
    layout = layout_of("state", Settings(), 4, brokers)
    assert (layout.replication, layout.configs.get("min.insync.replicas")) == (copies, in_sync)


def test_the_brokers_reason_for_not_creating_is_passed_on(broker, namespace):
    kafka = {"brokers": broker, "namespace": namespace}
    with pytest.raises(UserError, match=r"could not be created.*replication factor"):
        prepare_topics(Settings(kafka=kafka, topics={"replication": 2}), "replay")


def test_two_kinds_of_topic_cannot_share_a_name():
    with pytest.raises(UserError, match=r"topics.events and topics.state are both aston.state"):
        Names.of(Settings(topics={"events": "aston.state"}))


def test_each_right_of_a_worker_is_named_until_it_is_granted(secured, namespace):
    request = request_for(secured.superuser(namespace), "worker", principal="User:aston")
    settings = Settings(kafka=secured.login() | {"namespace": namespace})

    def refusals():
        with pytest.raises(UserError) as error:
            prepare_topics(settings)
        return str(error.value)

    # Being able to see a thing is not being able to use it.
    visible = [acl | {"operations": ["Describe"]} for acl in request["acls"]]
    secured.allow("User:aston", visible)
    assert f"{namespace}.state does not exist, and this user may not create it" in refusals()

    secured.provide(request | {"acls": visible})
    named = refusals()
    essential = [
        acl | {"operations": [op for op in acl["operations"] if op in ("Read", "Write")]}
        for acl in request["acls"]
    ]
    assert named.count("does not grant") == sum(len(acl["operations"]) for acl in essential)
    assert f"Read on the group {namespace}.worker" in named
    assert f"Write on the transactional ids that begin with {namespace}.worker-" in named

    secured.allow("User:aston", essential)
    with capture_logs() as logged:
        assert prepare_topics(settings)[f"{namespace}.state"] == 4
    assert f"DescribeConfigs on the topic {namespace}.state" in logged[0]["rights"]


def test_the_embedded_broker_is_recognised(embedded, kafka_settings):
    settings = Settings(kafka={"brokers": embedded})
    assert clients.is_embedded(settings)
    assert not clients.is_embedded(kafka_settings)
    assert prepare_topics(settings)["aston.state"] == 4
