"""The tables of an evaluation, which the terminal and the report both show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from model.evaluation.experiment import COUNTING
from model.evaluation.presentation import Table, duration, shown
from model.evaluation.results import LogResult

SCORE, SHARE = "{:.3f}".format, "{:.1%}".format
FORECAST = "consensus"


@dataclass(frozen=True)
class Column:
    header: str
    figure: str
    style: Callable[[float], str]
    approach: str = FORECAST


SUFFIX_COLUMNS = (
    Column("Damerau", "similarity_damerau", SCORE),
    Column("With end", "similarity_with_end", SCORE),
    Column("Next activity", "next_accuracy", SHARE),
    Column("Length", "predicted_length", "{:.1f}".format),
    Column("True length", "true_length", "{:.1f}".format),
    Column("Time (µs)", "microseconds", "{:,.0f}".format),
)
TIME_COLUMNS = (
    Column("Error", "remaining_mae", duration),
    Column("Baseline's error", "remaining_mae", duration, COUNTING),
    Column("Ratio", "remaining_mae_ratio", SCORE),
    Column("Ratio while open", "open_remaining_mae_ratio", SCORE),
    Column("Within the range", "remaining_coverage", SHARE),
)
PROBABILITY_COLUMNS = (
    Column("Chances", "chances_ece", SCORE),
    Column("Next", "next_ece", SCORE),
    Column("Ends", "ends_ece", SCORE),
    Column("Surprise", "surprise_ece", SCORE),
    Column("Log loss", "surprise_log_loss", SCORE),
)


def describe(log: LogResult) -> list[str]:
    """What was learnt from and tested on, in a few sentences."""
    splits = [trial.split for trial in log.trials]
    tested = [trace for split in splits for trace in split.test]
    prefixes = sum(split.tested_events for split in splits)
    learnt = round(fmean(len(split.known) for split in splits))
    title = splits[0].title if len(splits) == 1 else f"mean of {len(splits)} folds"
    lines = [
        f"{title[0].upper()}{title[1:]}: trained on {learnt:,} cases{' each' * (len(splits) > 1)}, "
        f"tested on {prefixes:,} prefixes of {len(tested):,} cases."
    ]
    if unfinished := sum(not trace.finished for trace in tested):
        lines.append(
            f"Unfinished test cases: {unfinished:,}. Only their next activities are scored, so "
            "the other figures lean towards cases that end soon."
        )
    return lines


def suffix_table(log: LogResult) -> Table:
    rows = [
        [
            approach,
            _with_spread(log.by_fold(approach, "similarity")),
            *(shown(log.mean(approach, each.figure), each.style) for each in SUFFIX_COLUMNS),
        ]
        for approach in log.approaches
    ]
    best = _best([log.mean(approach, "similarity") for approach in log.approaches])
    return Table(
        "Suffixes",
        ["Approach", "Similarity", *(column.header for column in SUFFIX_COLUMNS)],
        rows,
        "Similarity is 1 - Levenshtein distance / the greater length; ± is its standard "
        "deviation over folds. Damerau counts a swap as one edit. With end counts the end marker. "
        "Time is CPU time for one prediction; that of consensus covers the whole forecast.",
        stressed={(row, 1) for row in best},
    )


def overview_table(logs: Sequence[LogResult]) -> Table:
    approaches = logs[0].approaches
    scores = [[log.mean(approach, "similarity") for approach in approaches] for log in logs]
    scores.append([_mean(column) for column in zip(*scores, strict=True)])
    names = [*(log.name for log in logs), "Mean"]
    return Table(
        "Similarity",
        ["Log", *approaches],
        [[name, *(shown(s, SCORE) for s in row)] for name, row in zip(names, scores, strict=True)],
        "By Levenshtein distance, without the end marker. 1 is a perfect prediction.",
        stressed={(row, 1 + best) for row, own in enumerate(scores) for best in _best(own)},
    )


def forecast_tables(logs: Sequence[LogResult]) -> list[Table]:
    if FORECAST not in logs[0].approaches:
        return []
    return [
        _by_log(
            "Remaining time",
            logs,
            TIME_COLUMNS,
            "Mean absolute error of the median, beside that of the training median for the last "
            "activity. A ratio below 1 is a gain. While open leaves out each case's last event, "
            "as does the share within the 10% to 90% range, which should be 80%.",
        ),
        _by_log(
            "Calibration errors",
            logs,
            PROBABILITY_COLUMNS,
            "The mean gap between a stated probability and how often the thing happened; 0 is "
            "perfect. Log loss is the mean of -ln(probability) over the events that arrived.",
        ),
    ]


def _by_log(title: str, logs: Sequence[LogResult], columns: Sequence[Column], note: str) -> Table:
    names = [log.name for log in logs] + ["Mean"] * (len(logs) > 1)
    cells = []
    for column in columns:
        values = [log.mean(column.approach, column.figure) for log in logs]
        # Logs run on different scales of time, so a mean of their durations says nothing.
        values.append(None if column.style is duration else _mean(values))
        cells.append([shown(value, column.style) for value in values])
    rows = [list(row) for row in zip(names, *cells, strict=False)]
    return Table(title, ["Log", *(column.header for column in columns)], rows, note)


def _with_spread(values: Sequence[float]) -> str:
    spread = f" ± {SCORE(stdev(values))}" if len(values) > 1 else ""
    return shown(_mean(values), SCORE) + spread


def _mean(values: Sequence[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return fmean(present) if present else None


def _best(values: Sequence[float | None]) -> list[int]:
    top = max((value for value in values if value is not None), default=0)
    return [index for index, value in enumerate(values) if shown(value, SCORE) == SCORE(top)]
