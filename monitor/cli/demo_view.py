"""How `aston demo` shows itself: a live panel on a terminal, and plain lines elsewhere."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import tzinfo

from rich.console import Console, Group
from rich.live import Live
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from monitor.cli.tail_view import VIEWS
from monitor.cli.terminal import console, printable
from monitor.demo.status import Status
from monitor.model_reports import AccuracyReport

Show = Callable[[Status], None]

BARS = "▁▂▃▄▅▆▇█"
NEWS_SHOWN = 4
PANEL_SECONDS, PREDICTIONS_SECONDS, LINES_SECONDS = 0.2, 1.5, 5
GAUGE_WIDTH = 20
WORTH_A_LINE = 0.05  # a change in accuracy
_render_prediction = VIEWS["predictions"][1]


@contextmanager
def demo_view(title: str, zone: tzinfo) -> Iterator[Show]:
    screen = console()
    if not screen.is_interactive:
        yield _Lines(screen, zone).show
        return
    with Live(console=screen, auto_refresh=False, vertical_overflow="crop") as live:
        yield _Panel(live, printable(title), zone).show


def summary(status: Status) -> str:
    if not (curve := [report["similarity"] for report in status.curve]):
        return f"{_counts(status)}."
    return (
        f"{_counts(status)}.\nAccuracy was {curve[0]:.2f} at first, {min(curve):.2f} at its "
        f"lowest, and is {curve[-1]:.2f} with {status.curve[-1]['model']}."
    )


class _Panel:
    def __init__(self, live: Live, title: str, zone: tzinfo) -> None:
        self._live, self._title, self._zone = live, title, zone
        self._drawn = self._sampled = 0.0
        self._stage = ""
        self._sample: list[Group] = []

    def show(self, status: Status) -> None:
        now, size = time.monotonic(), self._live.console.size
        if now - self._drawn < PANEL_SECONDS and status.stage == self._stage:
            return
        self._drawn, self._stage = now, status.stage
        head = Group(
            Rule(Text(f"aston demo: {self._title}", "bold"), align="left", style="dim"),
            _facts(status, size.width),
            _news(status.news[-NEWS_SHOWN:]),
        )
        # Predictions come too fast to read, so a few stay for a moment.
        if now - self._sampled >= PREDICTIONS_SECONDS or not self._sample:
            self._sampled = now
            self._sample = [_indented(_render_prediction(m, self._zone)) for m in status.latest(8)]
        parts: list[Group | Rule] = [head]
        if self._sample:
            parts.append(Rule(Text("Some of the latest predictions"), align="left", style="dim"))
        for text in self._sample:
            if len(self._live.console.render_lines(Group(*parts, text))) < size.height:
                parts.append(text)
        self._live.update(Group(*parts), refresh=True)


class _Lines:
    def __init__(self, screen: Console, zone: tzinfo) -> None:
        self._screen, self._zone = screen, zone
        self._said: set[str] = set()
        self._news = self._answered = 0
        self._sampled = -math.inf
        self._reported: AccuracyReport | None = None

    def show(self, status: Status) -> None:
        address = status.dashboard and f"Dashboard: {status.dashboard}"
        for line in (status.stage.partition(": ")[0], address):
            if line and line not in self._said:
                self._said.add(line)
                self._print(Text(printable(line)))
        for line in status.news[self._news :]:
            self._print(Text(f"* {printable(line)}"))
        self._news = len(status.news)
        now = time.monotonic()
        if len(status.answered) > self._answered and now - self._sampled >= LINES_SECONDS:
            self._sampled, self._answered = now, len(status.answered)
            for message in status.latest(1):
                self._print(_render_prediction(message, self._zone))
        if status.curve and _differ(self._reported, status.curve[-1]):
            self._reported = status.curve[-1]
            self._print(Text(f"Accuracy {_accuracy(self._reported)}"))

    def _print(self, text: Text) -> None:
        self._screen.print(text, soft_wrap=True)


def _facts(status: Status, width: int) -> Table:
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim")
    facts.add_row("Dashboard", Text(status.dashboard or "starting", "bold cyan"))
    facts.add_row("Now", printable(status.stage))
    if status.answered:
        facts.add_row("Stream", _counts(status))
        training = ", and a challenger is being trained" if status.training else ""
        facts.add_row("Model", f"{status.serving} is serving{training}")
    if status.curve:
        facts.add_row("Accuracy", _accuracy(status.curve[-1]))
        facts.add_row("So far", Text(_sparkline(status.curve, max(width - 12, 1)), "green"))
    return facts


def _news(lines: list[str]) -> Table:
    news = Table.grid(padding=(0, 1))
    for line in lines:
        news.add_row("•", printable(line), style="yellow")
    return news


def _indented(prediction: Text) -> Group:
    """So that a long suffix stays under its case when it wraps."""
    heading, *details = prediction.split("\n    ")
    return Group(heading, *(Padding(line, (0, 0, 0, 4)) for line in details))


def _counts(status: Status) -> str:
    return f"{status.sent:,} events, {len(status.answered):,} predictions, {status.alerts:,} alerts"


def _accuracy(report: AccuracyReport) -> str:
    gauge = ("█" * round(report["similarity"] * GAUGE_WIDTH)).ljust(GAUGE_WIDTH, "░")
    return f"{gauge} {report['similarity']:.2f}  {report['model']}, last {report['cases']} cases"


def _differ(old: AccuracyReport | None, new: AccuracyReport) -> bool:
    if old is None or old["model"] != new["model"]:
        return True
    return abs(old["similarity"] - new["similarity"]) >= WORTH_A_LINE


def _sparkline(curve: list[AccuracyReport], width: int) -> str:
    count = min(len(curve), width)
    values = [curve[(n + 1) * len(curve) // count - 1]["similarity"] for n in range(count)]
    # At least the upper half of the scale, so that noise does not look like a fall.
    low = min([*values, 0.5])
    return "".join(BARS[round((value - low) / (1 - low) * (len(BARS) - 1))] for value in values)
