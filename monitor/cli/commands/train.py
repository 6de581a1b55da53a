from enum import StrEnum
from typing import Annotated

from typer import Option

from monitor.cli.log_options import LogFile, LogFlags, load_log, with_log_options
from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.terminal import printable, progress_bar


class Preset(StrEnum):
    paper = "paper"


@with_log_options
def command(
    log: LogFile,
    preset: Annotated[
        Preset | None, Option(help="Train as the paper did: 150 epochs, which is much slower.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="Optimiser steps (default: by the log's size).")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds the training.")] = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Train a model on a log, and make it the current one."""
    from model.settings import PAPER
    from monitor.store import ModelStore

    flags = log_flags | (PAPER if preset else {}) | {"training.steps": steps, "training.seed": seed}
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=flags)
    store = ModelStore(settings.models)
    store.current()  # a store that cannot be reached should not cost a training run
    traces = load_log(log, settings).traces

    from model.training import train

    with progress_bar("Training") as progress:
        checkpoint = train(traces, settings.recipe, progress=progress)
    version = store.publish(checkpoint, traces)
    print(printable(f"{version} is now the current model in {store.name}."))
