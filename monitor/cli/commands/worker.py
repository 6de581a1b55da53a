from typing import Annotated

from typer import Option

from monitor.cli.options import Broker, Config, Models, Namespace, configure


def command(
    port: Annotated[
        int | None, Option(metavar="N", help="Serve /healthz, /readyz and /metrics on this port.")
    ] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Bind that port here (default: loopback).")
    ] = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Answer each event on Kafka with a prediction. Start more workers to scale out."""
    flags = {"worker.port": port, "worker.host": host}
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=flags)

    from monitor.worker.service import Worker

    Worker(settings).run()
