import sys
from contextlib import suppress
from typing import Annotated, Literal

from typer import Argument, Option

from monitor.cli.options import Broker, Config, Models, Namespace, configure


def command(
    topic: Annotated[
        Literal["predictions", "alerts", "rejected"], Argument(help="What to follow.")
    ] = "predictions",
    cases: Annotated[
        list[str] | None, Option("--case", metavar="ID", help="Only this case. May be repeated.")
    ] = None,
    last: Annotated[
        int, Option("--last", "-n", min=0, metavar="N", help="Begin with this many recent ones.")
    ] = 10,
    from_beginning: Annotated[
        bool, Option("--from-beginning", help="Begin with all that the topic holds.")
    ] = False,
    follow: Annotated[bool, Option(help="Wait for more, or stop at the present end.")] = True,
    json: Annotated[
        bool | None,
        Option("--json/--text", help="JSON lines or text (default: text only on a terminal)."),
    ] = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Follow predictions, alerts or rejections in the terminal."""
    from model.errors import UserError
    from monitor.cli.tail_view import json_printer, text_printer
    from monitor.kafka.names import Names
    from monitor.tail import tail

    if cases and topic == "rejected":
        raise UserError("--case does not apply to rejected messages, which belong to no case.")
    settings = configure(config, broker=broker, models=models, namespace=namespace)
    as_json = not sys.stdout.isatty() if json is None else json
    show = json_printer() if as_json else text_printer(topic, settings.events.timezone)
    name = Names.of(settings).topics[topic]
    with suppress(KeyboardInterrupt):
        for values in tail(settings, name, cases or (), None if from_beginning else last, follow):
            show(values)
