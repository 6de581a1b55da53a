"""The charts of one log."""

from collections.abc import Iterator

import numpy as np

from model.evaluation.charts import (
    BLUE,
    GREEN,
    INK,
    ORANGE,
    PINK,
    YELLOW,
    Chart,
    Series,
    line_chart,
)
from model.evaluation.experiment import COUNTING
from model.evaluation.presentation import TIME_UNITS, time_unit
from model.evaluation.results import LogResult
from model.evaluation.tables import FORECAST
from model.evaluation.tally import Points

COLOURS = {
    "consensus": BLUE,
    "beam_normalized": ORANGE,
    "beam": YELLOW,
    "argmax": PINK,
    "random": GREEN,
    COUNTING: INK,
}
ENOUGH_PREFIXES = 50
MOST_POINTS = 40


def suffix_charts(log: LogResult) -> Iterator[Chart]:
    if log.mean(COUNTING, "similarity") is not None:
        yield line_chart(
            "Similarity by prefix length",
            "Higher is better.",
            ("Events seen", "Similarity"),
            [_of_approach(log, approach, "similarity") for approach in log.approaches],
            top=1.02,
        )
        yield _lengths(log)
    yield _learning(log)


def forecast_charts(log: LogResult) -> Iterator[Chart]:
    if error := log.mean(FORECAST, "remaining_mae"):
        yield _time_errors(log, time_unit(error))
    yield from _calibration(
        log,
        "Calibration of probabilities",
        ("Stated probability", "How often it happened"),
        {"chances": BLUE, "next": ORANGE, "ends": GREEN},
    )
    yield from _calibration(
        log,
        "Calibration of time and surprise",
        ("Expected share", "Observed share"),
        {"remaining": BLUE, "surprise": PINK},
        " Remaining: cases done by the 10%, 50% and 90% times. Surprise: events less probable "
        "than 1%, 2%, 5%, 10%, 20% and 50%.",
    )


def _points(log: LogResult, approach: str, name: str, most: float = np.inf) -> Points:
    """A mean of few prefixes is noise, unless the log is so small that it has no others."""
    curve = log.curve(approach, name)
    total = sum(curve.counts)
    return curve.points(least=max(min(ENOUGH_PREFIXES, total / 10), total / most, 1))


def _of_approach(log: LogResult, approach: str, name: str) -> Series:
    return Series(
        approach,
        COLOURS[approach],
        *_points(log, approach, name, MOST_POINTS),
        approach == COUNTING,
    )


def _lengths(log: LogResult) -> Chart:
    series = [_of_approach(log, approach, "length") for approach in log.approaches]
    return line_chart(
        "Predicted against true length",
        "Above the dotted line, suffixes are too long.",
        ("True length of the suffix", "Mean predicted length"),
        series,
        diagonal=True,
        top=1.05 * max(max(np.max(line.x), np.max(line.y), 1) for line in series),
    )


def _learning(log: LogResult) -> Chart:
    series = []
    for curve in (trial.checkpoint.curve for trial in log.trials if trial.checkpoint):
        steps = [point.step for point in curve]
        series.append(Series("training", BLUE, steps, [p.training_loss for p in curve]))
        series.append(Series("validation", ORANGE, steps, [p.validation_loss for p in curve]))
    return line_chart(
        "Learning curves",
        "A validation loss that rises again means overfitting.",
        ("Training steps", "Cross-entropy"),
        series,
        from_zero=False,
    )


def _time_errors(log: LogResult, unit: str) -> Chart:
    series = []
    for name, approach in ("forecast", FORECAST), ("median by activity", COUNTING):
        x, y = _points(log, approach, "remaining_mae", MOST_POINTS)
        series.append(
            Series(name, COLOURS[approach], x, y / TIME_UNITS[unit], approach == COUNTING)
        )
    labels = ("Events seen", f"Mean absolute error ({unit})")
    return line_chart("Error of the remaining time", "Lower is better.", labels, series)


def _calibration(
    log: LogResult, title: str, labels: tuple[str, str], colours: dict[str, str], more: str = ""
) -> Iterator[Chart]:
    series = [
        Series(name, colour, *_points(log, FORECAST, name))
        for name, colour in colours.items()
        if log.curve(FORECAST, name).counts
    ]
    if series:
        caption = f"The dotted line is perfect.{more}"
        yield line_chart(title, caption, labels, series, diagonal=True, top=1.02, counts=False)
