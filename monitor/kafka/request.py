"""What to ask the Kafka team for: topics and ACLs."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from monitor.config import Settings
from monitor.kafka.layout import layout_of
from monitor.kafka.names import Names
from monitor.kafka.rights import Resource, Right, Role, rights_of, topics_among


@dataclass(frozen=True)
class TopicRequest:
    name: str
    # The input is the users' own, and usually there already.
    is_input: bool
    partitions: int
    replication: int
    configs: dict[str, str]


@dataclass(frozen=True)
class AclRequest:
    resource: Resource
    name: str
    pattern: str
    operations: list[str]
    needed_by: list[Role]


@dataclass(frozen=True)
class Request:
    principal: str
    topics: list[TopicRequest]
    acls: list[AclRequest]


def request_for(
    settings: Settings, roles: Iterable[Role], principal: str, input_partitions: int, brokers: int
) -> Request:
    names = Names.of(settings)
    rights = {role: rights_of(role, names) for role in roles}
    used = topics_among([right for needed in rights.values() for right in needed])
    topics = []
    for kind, name in names.topics.items():
        if name in used:
            layout = layout_of(kind, settings, input_partitions, brokers)
            topics.append(TopicRequest(name, kind == "events", **vars(layout)))
    return Request(principal, topics, list(_acls(rights, order=list(names.topics.values()))))


def _acls(rights: dict[Role, list[Right]], order: list[str]) -> Iterator[AclRequest]:
    operations: dict[tuple[Resource, str], set[str]] = {("topic", name): set() for name in order}
    users: dict[tuple[Resource, str], dict[Role, None]] = defaultdict(dict)
    for role, needed in rights.items():
        for right in needed:
            operations.setdefault((right.resource, right.name), set()).add(right.operation)
            users[right.resource, right.name][role] = None
    for (resource, name), granted in sorted(operations.items(), key=lambda a: a[0][0] != "topic"):
        if granted & {"Read", "Write"}:
            granted.discard("Describe")  # implied
        if granted:
            pattern = "prefixed" if resource == "transactional-id" else "literal"
            yield AclRequest(resource, name, pattern, sorted(granted), list(users[resource, name]))


def shell_script(request: Request) -> Iterator[str]:
    """The request as commands for Kafka's own tools."""
    yield "#!/bin/sh"
    yield "# Arguments go to each tool: --bootstrap-server HOST:PORT --command-config FILE"
    yield "set -e"
    for topic in request.topics:
        words = ["--create", "--if-not-exists", "--topic", topic.name]
        words += ["--partitions", str(topic.partitions)]
        words += ["--replication-factor", str(topic.replication)]
        for key, value in topic.configs.items():
            words += ["--config", f"{key}={value}"]
        yield f'kafka-topics.sh "$@" {shlex.join(words)}'
    for acl in request.acls:
        words = ["--add", "--allow-principal", request.principal, f"--{acl.resource}", acl.name]
        words += ["--resource-pattern-type", acl.pattern]
        for operation in acl.operations:
            words += ["--operation", operation]
        yield f'kafka-acls.sh "$@" {shlex.join(words)}'
