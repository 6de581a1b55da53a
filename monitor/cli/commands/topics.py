from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.terminal import console, note, printable

if TYPE_CHECKING:
    from monitor.config import Settings
    from monitor.kafka.request import Request
    from monitor.kafka.rights import Role

# What is assumed of a cluster that cannot be asked yet.
USUAL_BROKERS = 3


def command(
    commands: Annotated[
        list[str] | None,
        Option(
            "--for",
            metavar="COMMAND",
            help="Only what this command needs. May be repeated. The default is every command "
            "but replay, which writes to your input; `all` includes it.",
        ),
    ] = None,
    principal: Annotated[
        str | None,
        Option(metavar="User:NAME", help="Who gets the rights (default: kafka.username)."),
    ] = None,
    form: Annotated[
        Literal["text", "shell", "json"],
        Option("--format", help="Tables, a script for Kafka's own tools, or JSON."),
    ] = "text",
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Print the topics and ACLs to ask the Kafka team for. Nothing is changed."""
    import json
    from dataclasses import asdict

    from monitor.kafka.request import request_for, shell_script

    settings = configure(config, broker=broker, models=models, namespace=namespace)
    roles = _roles(commands)
    principal = principal or f"User:{settings.kafka.username or settings.kafka.namespace}"
    request = request_for(settings, roles, principal, *_cluster_size(settings))
    if form == "json":
        print(json.dumps(asdict(request), indent=2))
    elif form == "shell":
        print("\n".join(map(printable, shell_script(request))))
    else:
        _print_tables(request, settings)


def _roles(commands: list[str] | None) -> "list[Role]":
    from model.errors import UserError
    from monitor.kafka.rights import NEEDS

    if not commands:
        return [role for role in NEEDS if role != "replay"]
    if unknown := set(commands) - {*NEEDS, "all"}:
        raise UserError(f"--for {min(unknown)}: choose from {', '.join(NEEDS)} and all.")
    return [role for role in NEEDS if role in commands or "all" in commands]


def _cluster_size(settings: "Settings") -> tuple[int, int]:
    """The input's partitions and the brokers. This command often runs before access is granted."""
    from model.errors import UserError
    from monitor.kafka.names import Names
    from monitor.kafka.probe import find_cluster
    from monitor.kafka.survey import count_partitions

    events, assumed = Names.of(settings).events, settings.topics.partitions
    brokers, partitions = USUAL_BROKERS, 0
    try:
        brokers = len(find_cluster(settings.kafka).brokers)
        partitions = count_partitions(settings, events)
    except UserError as error:
        note(str(error).splitlines()[0])
    if not partitions:
        note(f"Cannot see {events}. Assuming it has {assumed} partitions (topics.partitions).")
    return partitions or assumed, brokers


def _print_tables(request: "Request", settings: "Settings") -> None:
    from rich.table import Table

    from monitor.kafka.names import Names

    topics = Table("Topic", "Partitions", "Replicas", "Settings", box=None, pad_edge=False)
    for topic in request.topics:
        configs = " ".join(f"{key}={value}" for key, value in topic.configs.items())
        shown = ("", "the input, used as it is") if topic.is_input else (topic.replication, configs)
        topics.add_row(topic.name, str(topic.partitions), *map(str, shown))
    acls = Table("Resource", "Name", "Operations", "Needed by", box=None, pad_edge=False)
    for acl in request.acls:
        name = f"{acl.name} (prefixed)" if acl.pattern == "prefixed" else acl.name
        acls.add_row(acl.resource, name, ", ".join(acl.operations), ", ".join(acl.needed_by))
    for column in (*topics.columns, *acls.columns):
        column.overflow = "fold"

    names, screen = Names.of(settings), console()
    screen.print(topics)
    screen.print(f"\n{names.inbox} and {names.state} must have as many partitions as the input.")
    screen.print(f"\nACLs that allow {printable(request.principal)}:\n")
    screen.print(acls)
