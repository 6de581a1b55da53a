"""aston predict"""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from model.errors import UserError
from monitor.cli.log_options import LogFlags, load_log, with_log_options
from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.output import json_output
from monitor.cli.terminal import note, printable

if TYPE_CHECKING:
    from monitor.engine.answers import Answerer

STDIN = Path("-")


@with_log_options
def command(
    log: Annotated[
        Path,
        Argument(
            metavar="LOG",
            help="An event log. JSON lines of event messages, or - for standard input, are taken "
            "in the order given.",
        ),
    ],
    strategy: Annotated[
        str | None,
        Option(metavar="NAME", help="argmax, random, beam, beam_normalized or consensus."),
    ] = None,
    model: Annotated[
        str | None, Option(metavar="VERSION", help="A version other than the current one.")
    ] = None,
    only_open: Annotated[
        bool, Option("--open", help="Write one row of CSV for each open case instead.")
    ] = False,
    deadline: Annotated[
        str | None,
        Option(metavar="DURATION", help="With --open: the time that a case may take, such as 5d."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
    ] = None,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Print the stream's predictions for a log, without Kafka."""
    rules = deadline and [{"name": "deadline", "kind": "deadline", "within": deadline}]
    flags = log_flags | {"search.strategy": strategy, "alerts.rules": rules}
    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=flags)
    suffix = output.suffix.lower() if output else ""
    if not only_open and (deadline or suffix == ".csv"):
        raise UserError("--deadline and CSV output go with --open. Predictions are JSON lines.")
    if only_open and log == STDIN:
        raise UserError("--open needs a file: it tells open cases from the whole log.")
    if only_open and suffix in (".xlsx", ".xls", ".parquet", ".json", ".jsonl"):
        raise UserError(f"--open writes CSV, not {suffix}. Name a .csv file.")
    if output and output.exists() and log.exists() and output.samefile(log):
        raise UserError(f"The output would replace the log {log}.")

    from model.predictor import Predictor
    from monitor.engine.answers import Answerer
    from monitor.store import ModelStore

    version, checkpoint = ModelStore(settings.models).load(model)
    predictor = Predictor(checkpoint, settings.search, settings.forecast)
    answerer = Answerer(settings, version, predictor)
    if only_open:
        _write_open_cases(answerer, log, output)
    else:
        _predict(answerer, log, output)


def _write_open_cases(answerer: "Answerer", log: Path, output: Path | None) -> None:
    from model.logs.export import write_csv
    from monitor.offline import open_case_table

    table = list(open_case_table(answerer, load_log(log, answerer.settings).traces))
    if not any(rule.kind == "deadline" for rule in answerer.settings.alerts.rules):
        note("No deadline is set, so deadline_risk is empty. Give one with --deadline, such as 5d.")
    if output is not None:
        with output.open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, (), table)
    elif sys.stdout.isatty():
        write_csv(sys.stdout, (), ([printable(str(cell)) for cell in row] for row in table))
    else:
        write_csv(sys.stdout, (), table)


def _predict(answerer: "Answerer", log: Path, output: Path | None) -> None:
    from model.logs.formats import is_json_lines
    from monitor.offline import file_lines, piped_lines, predict_lines, predict_traces

    settings = answerer.settings
    if log == STDIN:
        lines = piped_lines(cast(io.BufferedIOBase, sys.stdin.buffer))
    elif log.exists() and not (log.is_file() or log.is_dir()):
        lines = piped_lines(log.open("rb"))
    elif is_json_lines(log):
        lines = file_lines(log, settings.log.encoding)
    else:
        traces = load_log(log, settings).traces
        with json_output(output) as out:
            predict_traces(answerer, traces, out)
        return
    with json_output(output) as out:
        predict_lines(answerer, lines, out, note)
