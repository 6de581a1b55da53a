"""Tables of results on a terminal."""

import textwrap

import rich.table
from rich.box import SIMPLE_HEAD
from rich.text import Text

from model.evaluation.presentation import Table
from monitor.cli.terminal import console, printable


def print_table(table: Table, with_note: bool = True) -> None:
    grid = rich.table.Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, name in enumerate(table.header):
        # A narrow terminal may wrap the headers and the names, but never a figure.
        is_label = index < table.labels
        widest = max((len(row[index]) for row in table.rows), default=0)
        grid.add_column(
            Text(printable(name)),
            justify="left" if is_label else "right",
            min_width=None if is_label else widest,
            overflow="fold",
        )
    for number, row in enumerate(table.rows):
        styles = ["bold" if (number, index) in table.stressed else "" for index in range(len(row))]
        grid.add_row(*map(Text, map(printable, row), styles))
    terminal = console()
    terminal.print(printable(table.title), style="bold")
    terminal.print(grid)
    if with_note and table.note:
        terminal.print(textwrap.fill(printable(table.note), min(terminal.width, 100)), style="dim")
    terminal.print()
