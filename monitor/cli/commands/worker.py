from monitor.cli.options import Broker, Config, Models, Namespace, ProbeHost, ProbePort, configure


def command(
    port: ProbePort = None,
    host: ProbeHost = None,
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
