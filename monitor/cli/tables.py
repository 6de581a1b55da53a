"""Tables of results on a terminal."""

import textwrap
from typing import Literal

import rich.table
from rich.box import SIMPLE_HEAD
from rich.text import Text

from model.evaluation.presentation import Table
from monitor.cli.terminal import console, printable


def print_table(table: Table, with_note: bool = True) -> None:
    terminal = console()
    grid = rich.table.Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, name in enumerate(_header(table, terminal.width)):
        side: Literal["left", "right"] = "left" if index < table.labels else "right"
        grid.add_column(Text(name), justify=side, overflow="fold")
    for number, row in enumerate(table.rows):
        styles = ["bold" if (number, index) in table.stressed else "" for index in range(len(row))]
        grid.add_row(*map(Text, map(printable, row), styles))
    terminal.print(printable(table.title), style="bold")
    terminal.print(grid)
    if with_note and table.note:
        terminal.print(textwrap.fill(printable(table.note), min(terminal.width, 100)), style="dim")
    terminal.print()


def _header(table: Table, room: int) -> list[str]:
    """On a narrow terminal the header takes two lines, so that names and figures stay whole."""
    width = sum(max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True))
    names = map(printable, table.header)
    return [name if width <= room else "\n".join(name.rsplit(" ", 1)) for name in names]
