from typing import Annotated

from typer import Option

from monitor.cli.options import Broker, Config, Models, Namespace, configure


def command(
    sample: Annotated[
        int, Option(min=1, max=100_000, metavar="N", help="Read the input's last N messages.")
    ] = 1000,
    show: Annotated[int, Option(min=0, metavar="N", help="Show N of them as events.")] = 5,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Test the connection, the rights, the mapping and the model. Nothing is changed."""
    from monitor.cli.check_view import report

    report(configure(config, broker=broker, models=models, namespace=namespace), sample, show)
