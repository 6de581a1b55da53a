"""Showing users' text and progress on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def excerpt(message: bytes, limit: int = 200) -> str:
    """The beginning of a raw message, safe to show."""
    text = printable(message[:limit].decode(errors="backslashreplace"))
    return text + ("..." if len(message) > limit else "")


def console(stderr: bool = False) -> "Console":
    """A console that reads no markup into what it prints."""
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=200 if piped else None
    )


def note(text: str) -> None:
    """Tell the user something that is not the command's result."""
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`. Off a terminal, each tenth of the way is a log line."""
    import structlog
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    if sys.stderr.isatty():
        columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    logged = 0

    def report(done: int, total: int) -> None:
        nonlocal logged
        if (tenth := 10 * done // max(total, 1)) > logged:
            logged = tenth
            structlog.get_logger(__name__).info(title, done=done, total=total)

    yield report
