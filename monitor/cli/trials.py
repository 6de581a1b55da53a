"""From the options of `aston evaluate` to the splits that it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from model.errors import UserError
from model.evaluation.experiment import Trial
from model.evaluation.fold_files import find_fold_file, log_name, read_folds
from model.evaluation.splits import Split, backtest, cross_validation
from model.events import to_time
from monitor.cli.log_options import load_log
from monitor.cli.terminal import note
from monitor.config import Settings


@dataclass(frozen=True)
class Protocol:
    folds: int | Path | None  # None is the backtest
    chosen: Sequence[int]
    keep_validation: bool
    cutoff: int | None

    @classmethod
    def parse(
        cls,
        folds: str | None,
        chosen: Sequence[int],
        keep_validation: bool,
        cutoff: str | None,
        settings: Settings,
    ) -> "Protocol":
        source = None if folds is None else int(folds) if folds.isdecimal() else Path(folds)
        if source is None and chosen:
            raise UserError("--fold chooses among the folds of --folds, which is not given.")
        if source is not None and cutoff is not None:
            raise UserError("--cutoff belongs to the backtest. Leave out either it or --folds.")
        if keep_validation and not isinstance(source, Path):
            raise UserError("--keep-validation needs a fold file: --folds FILE.")
        if isinstance(source, Path) and not source.exists():
            raise UserError(f"--folds {source} is neither a number, a file nor a folder.")
        return cls(source, chosen, keep_validation, _time(cutoff, settings) if cutoff else None)


def _time(text: str, settings: Settings) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(f"--cutoff {text!r} is not a date such as 2024-03-31.") from None
    return to_time(moment if moment.tzinfo else moment.replace(tzinfo=settings.events.timezone))


def read_trials(paths: Sequence[Path], protocol: Protocol, settings: Settings) -> list[Trial]:
    """Every log's first fold comes before any second one, so a run cut short covers them all."""
    logs: dict[str, Path] = {}
    for path in paths:
        if (name := log_name(path)) in logs:
            raise UserError(f"{logs[name]} and {path} would both be called {name} in the scores.")
        logs[name] = path
    folds = protocol.folds
    files = {name: find_fold_file(folds, name) for name in logs} if isinstance(folds, Path) else {}
    if files and not (settings.log.all_finished or settings.cases.end_activities):
        note("With a fold file every case counts as finished, unless end activities are set.")
        finished = settings.log.model_copy(update={"all_finished": True})
        settings = settings.model_copy(update={"log": finished})
    turns = [
        (turn, Trial(name, split))
        for name, path in logs.items()
        for turn, split in enumerate(_splits(path, files.get(name), protocol, settings))
    ]
    return [trial for _, trial in sorted(turns, key=lambda pair: pair[0])]


def _splits(path: Path, file: Path | None, protocol: Protocol, settings: Settings) -> list[Split]:
    log = load_log(path, settings)
    traces = log.traces
    if file:
        return _chosen(path, read_folds(file, traces, protocol.keep_validation), protocol.chosen)
    try:
        if isinstance(protocol.folds, int):
            splits = cross_validation(traces, protocol.folds, settings.training.seed)
        else:
            marked = settings.log.all_finished or log.facts["Finished cases"].startswith("marked")
            splits = [backtest(traces, protocol.cutoff, settings.cases.end_activities, marked)]
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return _chosen(path, splits, protocol.chosen)


def _chosen(path: Path, splits: list[Split], chosen: Sequence[int]) -> list[Split]:
    folds, wanted = [split.fold for split in splits], set(map(str, chosen))
    if absent := wanted.difference(folds):
        raise UserError(f"{path} has no fold {min(absent)}. Its folds are {', '.join(folds)}.")
    return [split for split in splits if split.fold in wanted or not wanted]
