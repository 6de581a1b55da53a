"""The HTML report of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from model.evaluation.experiment import COUNTING, Plan
from model.evaluation.pages import render
from model.evaluation.plots import forecast_charts, suffix_charts
from model.evaluation.presentation import Table, duration, shown
from model.evaluation.results import LogResult
from model.evaluation.tables import (
    FORECAST,
    SCORE,
    SHARE,
    describe,
    forecast_tables,
    overview_table,
    suffix_table,
)


class Headline(NamedTuple):
    name: str
    value: str
    beside: str


def evaluation_report(
    logs: Sequence[LogResult], plan: Plan, extras: Mapping[str, Sequence[Table]]
) -> bytes:
    """`extras` holds further tables by the name of their log."""
    sections = [
        {
            "name": log.name,
            "description": describe(log),
            "headlines": list(_headlines(log)),
            "parts": [
                ([suffix_table(log)], list(suffix_charts(log))),
                (forecast_tables([log]), list(forecast_charts(log))),
                (extras.get(log.name, []), []),
            ],
        }
        for log in logs
    ]
    return render(
        "evaluation.html",
        title="Evaluation",
        overview=[overview_table(logs), *forecast_tables(logs)] if len(logs) > 1 else [],
        logs=sections,
        settings="\n".join(_settings(plan)),
    )


def _headlines(log: LogResult) -> Iterator[Headline]:
    first = log.approaches[0]
    for name, approach, figure, style in (
        (f"Similarity of the suffix ({first})", first, "similarity", SCORE),
        (f"Next activity right ({first})", first, "next_accuracy", SHARE),
        ("Error of the remaining time", FORECAST, "remaining_mae", duration),
    ):
        if (value := log.mean(approach, figure)) is not None:
            beside = f"Counting alone: {shown(log.mean(COUNTING, figure), style)}"
            yield Headline(name, style(value), beside)


def _settings(plan: Plan) -> Iterator[str]:
    search = plan.search.model_dump(mode="json", exclude={"strategy"})
    forecast = plan.forecast.model_dump(mode="json")
    sections = plan.recipe.model_dump(mode="json") | {"search": search, "forecast": forecast}
    for section, values in sections.items():
        for key, value in values.items():
            yield f"{section}.{key} = {value}"
