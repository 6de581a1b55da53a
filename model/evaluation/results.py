"""The trials' scores, as rows of a file and as means for each log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from model.evaluation.experiment import COUNTING, Trial
from model.evaluation.tally import FIGURES, Curve

COLUMNS = ("approach", "log", "fold", *FIGURES)


def figures_of(trial: Trial, approach: str) -> dict[str, float]:
    figures, baseline = trial.scores[approach].figures, trial.scores[COUNTING].figures
    return figures | {
        f"{error}_ratio": figures[error] / baseline[error]
        for error in ("remaining_mae", "open_remaining_mae")
        if error in figures and baseline.get(error)
    }


def score_rows(
    trials: Iterable[Trial], approaches: Sequence[str], name: str
) -> Iterator[list[str | float | None]]:
    """The model's strategies carry its name, so that they can stand beside other approaches."""
    for trial in trials:
        for approach in approaches:
            figures = {key: round(value, 6) for key, value in figures_of(trial, approach).items()}
            title = approach if approach == COUNTING else f"{name}_{approach}"
            yield [title, trial.log, trial.split.fold, *map(figures.get, FIGURES)]


@dataclass(frozen=True)
class LogResult:
    name: str
    trials: list[Trial]
    approaches: Sequence[str]

    def by_fold(self, approach: str, figure: str) -> list[float]:
        folds = (figures_of(trial, approach) for trial in self.trials if approach in trial.scores)
        return [figures[figure] for figures in folds if figure in figures]

    def mean(self, approach: str, figure: str) -> float | None:
        """Each fold counts the same, as in the paper."""
        values = self.by_fold(approach, figure)
        return fmean(values) if values else None

    def curve(self, approach: str, name: str) -> Curve:
        folds = (trial.scores[approach] for trial in self.trials if approach in trial.scores)
        return sum((scores.curves.get(name, Curve()) for scores in folds), Curve())


def by_log(trials: Iterable[Trial], approaches: Sequence[str]) -> list[LogResult]:
    grouped = defaultdict(list)
    for trial in trials:
        grouped[trial.log].append(trial)
    return [LogResult(name, own, approaches) for name, own in grouped.items()]
