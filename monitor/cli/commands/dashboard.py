from typing import Annotated

from typer import Option

from monitor.cli.options import Broker, Config, Models, Namespace, configure


def command(
    port: Annotated[
        int | None, Option(metavar="N", help="The port to listen on. 0 takes a free one.")
    ] = None,
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Where to listen. All but loopback need a token."),
    ] = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Serve the live web page, and print its address."""
    flags = {"dashboard.port": port, "dashboard.host": host}
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=flags)

    from monitor.dashboard.service import run_dashboard

    run_dashboard(settings, lambda address: print(address, flush=True))
