import os
import signal
from contextlib import ExitStack

from monitor.cli.options import Broker, Config, Models, Namespace, ProbeHost, ProbePort, configure


def command(
    port: ProbePort = None,
    host: ProbeHost = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
) -> None:
    """Score live predictions, and refresh the model from the stream when a new one is better."""
    # The trainer is safe against a kill at any moment, so it need not wait for a training to end.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    flags = {"trainer.port": port, "trainer.host": host}
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=flags)

    from monitor.probes import serve_probes
    from monitor.trainer.metrics import Metrics
    from monitor.trainer.service import run_trainer

    metrics, rules = Metrics(), settings.trainer
    with ExitStack() as stack:
        if rules.port is not None:
            checks = metrics.trouble, lambda: metrics.obstacle
            stack.enter_context(serve_probes(rules.host, rules.port, metrics.registry, *checks))
        run_trainer(settings, metrics)
