"""aston inspect"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from monitor.cli.log_options import LogFile, LogFlags, load_log, with_log_options
from monitor.cli.options import Broker, Config, Models, Namespace, configure
from monitor.cli.terminal import console, printable

if TYPE_CHECKING:
    from model.logs.log import Attribute, Log
    from model.logs.summary import Spread, Summary

SAMPLE_EVENTS = 5
MAX_ENDINGS = 20
DAY = 86_400


@with_log_options
def command(
    log: LogFile,
    config: Config = None,
    broker: Broker = None,
    models: Models = None,
    namespace: Namespace = None,
    *,
    log_flags: LogFlags,
) -> None:
    """Show how a log is read, and what it holds."""
    from model.logs.summary import summarise

    settings = configure(config, broker=broker, models=models, namespace=namespace, flags=log_flags)
    read = load_log(log, settings)
    summary = summarise(read.traces)
    _show("How it was read", (), read.facts.items())
    _show_sample(read)
    _show("Attributes", ("Name", "Of", "Type"), map(_attribute_row, read.attributes))
    _show_figures(summary)
    _show_endings(summary)


def _attribute_row(attribute: "Attribute") -> tuple[str, str, str]:
    kind = f"text ({attribute.misfit})" if attribute.is_doubtful else attribute.kind
    return attribute.name, "case" if attribute.of_case else "event", kind


def _show_sample(log: "Log") -> None:
    from itertools import islice

    from model.events import format_time

    rows = (
        (trace.case_id, e.activity, e.lifecycle or "", format_time(e.time), e.resource or "")
        for trace in log.traces
        for e in trace.events
    )
    header = ("Case", "Activity", "Lifecycle", "Time", "Resource")
    _show("First events", header, islice(rows, SAMPLE_EVENTS))


def _show_figures(summary: "Summary") -> None:
    from model.events import format_time

    figures = {
        "Cases": f"{summary.cases:,}",
        "Unfinished cases": f"{summary.unfinished:,}",
        "Events": f"{summary.events:,}",
        "Activities": f"{summary.activities:,}",
        "Resources": f"{summary.resources:,}",
        "Variants": f"{summary.variants:,}",
        "First event": format_time(summary.first_time),
        "Last event": format_time(summary.last_time),
        "Case length (events)": _spread(summary.case_length, 1),
        "Case duration (days)": _spread(summary.case_seconds, DAY),
        "Between events (days)": _spread(summary.pause_seconds, DAY),
    }
    _show("What it holds", (), figures.items())


def _spread(spread: "Spread", unit: float) -> str:
    figures = {name: value / unit for name, value in vars(spread).items()}
    return ", ".join(
        f"{name} {value:,.2f}".removesuffix(".00") if value >= 1 else f"{name} {value:.2g}"
        for name, value in figures.items()
    )


def _show_endings(summary: "Summary") -> None:
    rows = [(end.activity, end.finished, end.unfinished) for end in summary.endings]
    if rest := rows[MAX_ENDINGS:]:
        totals = sum(row[1] for row in rest), sum(row[2] for row in rest)
        rows[MAX_ENDINGS:] = [(f"({len(rest):,} more)", *totals)]
    cells = [(name, f"{finished:,}", f"{unfinished:,}") for name, finished, unfinished in rows]
    _show("End activities", ("Last activity", "Finished", "Unfinished"), cells)


def _show(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.padding import Padding
    from rich.table import Column, Table

    columns = (Column(name, overflow="fold") for name in header or ("", ""))
    table = Table(*columns, box=None, show_header=bool(header), header_style="dim", pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    if table.rows:
        terminal = console()
        terminal.print(title, style="bold")
        terminal.print(Padding.indent(table, 2))
        terminal.print()
