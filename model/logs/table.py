"""Any file of rows and columns, as text."""

from collections.abc import Iterable
from pathlib import Path

from model.logs.grid import Table, Wanted, plain
from model.logs.settings import LogSettings
from model.logs.source import open_source

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"


def read_table(path: Path, wanted: Iterable[str]) -> Table:
    """A CSV file, workbook or Parquet file that has the columns named, in any letter case."""
    names = list(wanted)
    with open_source(path) as stream:
        table = parse_table(stream.read(), [{plain(name)} for name in names], LogSettings())
        for name in names:
            table.column(name)
        return table


def parse_table(data: bytes, wanted: Wanted, settings: LogSettings) -> Table:
    if data.startswith(PARQUET):
        from model.logs.parquet import read_parquet

        return read_parquet(data)
    if data.startswith(WORKBOOKS):
        from model.logs.workbook import read_workbook

        return read_workbook(data, wanted, settings.sheet)
    from model.logs.delimited import read_delimited

    return read_delimited(data, wanted, settings.encoding)
