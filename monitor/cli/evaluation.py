"""Running `aston evaluate`, and showing what it found."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from model.errors import UserError
from model.evaluation.cache import Cache, write_whole
from model.evaluation.experiment import Experiment, Plan, Trial
from model.evaluation.presentation import Table, duration, shown
from model.evaluation.report import evaluation_report
from model.evaluation.results import COLUMNS, LogResult, by_log, score_rows
from model.evaluation.tables import describe, forecast_tables, overview_table, suffix_table
from model.logs.export import write_csv
from model.prediction import Strategy
from model.predictor import Predictor
from model.settings import PAPER
from monitor.alerts.backtest import backtest_deadlines
from monitor.cli.tables import print_table
from monitor.cli.terminal import console, note, printable, progress_bar
from monitor.cli.trials import Protocol
from monitor.config import Settings

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)[::-1]


def plan_of(settings: Settings, protocol: Protocol, names: Sequence[str]) -> Plan:
    if unknown := set(names).difference(STRATEGIES):
        raise UserError(f"--strategy {min(unknown)!r} is none of {', '.join(STRATEGIES)}.")
    strategies = [strategy for strategy in STRATEGIES if strategy in names or not names]
    if "consensus" in strategies and not settings.forecast.samples:
        if names:
            raise UserError("consensus needs sampled futures, but forecast.samples is 0.")
        strategies.remove("consensus")
    recipe = settings.recipe
    if (
        isinstance(protocol.folds, int)
        and "validation_share" not in recipe.training.model_fields_set
    ):
        share = {"validation_share": PAPER["training.validation_share"]}
        recipe = recipe.model_copy(update={"training": recipe.training.model_copy(update=share)})
    return Plan(recipe, settings.search, settings.forecast, strategies)


def evaluate(
    settings: Settings, plan: Plan, trials: list[Trial], output: Path, name: str, jobs: int | None
) -> None:
    scores, report = output / "scores.csv", output / "report.html"

    def write_scores(_: Trial) -> None:
        done = [trial for trial in trials if len(trial.scores) == len(plan.approaches)]
        text = io.StringIO()
        write_csv(text, COLUMNS, score_rows(done, plan.approaches, name))
        write_whole(scores, text.getvalue().encode())

    try:
        with progress_bar("Evaluating") as progress:
            experiment = Experiment(plan, Cache(output / "cache"), trials, write_scores)
            experiment.run(jobs or _cores(), progress)
    except KeyboardInterrupt:
        note(f"Finished work is kept in {output}. The same command resumes from there.")
        raise
    logs = by_log(trials, plan.approaches)
    deadlines = {log.name: _deadline_tables(settings, log) for log in logs}
    write_whole(report, evaluation_report(logs, plan, deadlines))
    _print(logs, deadlines)
    note(f"Wrote {scores} and {report}.")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _deadline_tables(settings: Settings, log: LogResult) -> list[Table]:
    split, checkpoint = log.trials[0].split, log.trials[0].checkpoint
    if split.cutoff is None or not checkpoint or not settings.alerts.rules:
        return []
    predictor = Predictor(checkpoint, settings.search, settings.forecast)
    scores = backtest_deadlines(settings, predictor, split.known + split.test, split.cutoff)
    rows = [
        [
            score.rule,
            score.method,
            *(f"{n:,}" for n in (score.cases, score.breaches, score.caught, score.false_alarms)),
            shown(score.warning_seconds, duration),
        ]
        for score in scores
    ]
    header = ["Rule", "Alarm by", "Cases", "Breaches", "Caught", "False alarms", "Warning time"]
    explanation = (
        "Cases that began after the cut-off and were due before the log ends. A breach is caught "
        "if the alarm came before the deadline; the warning time is the median. The plain rules "
        "sound when a case has used up that share of its time."
    )
    for rule, count in {score.rule: score.left_out for score in scores if score.left_out}.items():
        explanation += f" Cases left out of {rule!r} because their deadline changed: {count:,}."
    return [Table("Deadline rules", header, rows, explanation, labels=2)] if rows else []


def _print(logs: list[LogResult], deadlines: dict[str, list[Table]]) -> None:
    terminal = console()
    for log in logs:
        terminal.print(printable(log.name), style="bold underline")
        terminal.print(*describe(log), "", sep="\n")
        print_table(suffix_table(log), with_note=log is logs[-1])
        for table in deadlines[log.name]:
            print_table(table)
    for table in [overview_table(logs)] * (len(logs) > 1) + forecast_tables(logs):
        print_table(table)
