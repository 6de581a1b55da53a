from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from monitor.cli.commands.train import Preset
from monitor.cli.log_options import LogFlags, with_log_options
from monitor.cli.options import Broker, Config, Models, Namespace, configure


@with_log_options
def command(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="Event logs.")],
    cutoff: Annotated[
        str | None,
        Option(metavar="DATE", help="Of the backtest (default: after 80% of the events)."),
    ] = None,
    folds: Annotated[
        str | None,
        Option(
            metavar="N|FILE|DIR",
            help="Cross-validate: N seeded folds, a fold file, or a folder with one for each log.",
        ),
    ] = None,
    fold: Annotated[
        list[int] | None, Option(metavar="K", help="Run only this fold, from 0. May be repeated.")
    ] = None,
    keep_validation: Annotated[
        bool, Option("--keep-validation", help="Use the fold file's own validation cases.")
    ] = False,
    strategy: Annotated[
        list[str] | None, Option(metavar="NAME", help="Score only this one. May be repeated.")
    ] = None,
    output: Annotated[
        Path, Option(metavar="DIR", help="For scores.csv, report.html and the work to resume.")
    ] = Path("evaluation"),
    name: Annotated[
        str, Option("--name", metavar="NAME", help="What scores.csv calls this model.")
    ] = "monitor",
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help="Processes (default: one for each core).")
    ] = None,
    preset: Annotated[Preset | None, Option(help="Train as the paper did.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Optimiser steps.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Seeds folds and training.")] = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Measure how well a log's cases are predicted: by a backtest in time, or by folds."""
    from model.settings import PAPER

    flags = log_flags | (PAPER if preset else {}) | {"training.steps": steps, "training.seed": seed}
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=flags)

    from monitor.cli.evaluation import evaluate, plan_of
    from monitor.cli.trials import Protocol, read_trials

    protocol = Protocol.parse(folds, fold or [], keep_validation, cutoff, settings)
    plan = plan_of(settings, protocol, strategy or [])
    output.mkdir(parents=True, exist_ok=True)
    evaluate(settings, plan, read_trials(logs, protocol, settings), output, name, jobs)
