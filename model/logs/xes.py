"""XES, through pm4py. No other module imports pm4py, which is AGPL."""

from bisect import bisect_right
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from model.errors import UserError
from model.logs.grid import Table, check_shape, shorten
from model.logs.lazy_packages import defer_packages
from model.logs.parallel import parallel_map
from model.logs.xes_batches import xes_batches

# Its mining and drawing packages take two thirds of the time that importing pm4py takes.
defer_packages("pm4py")


class Batch(NamedTuple):
    traces: list[tuple[str, int]]  # each one's name, and how many events it has
    columns: dict[str, list[str]]


def read_xes(stream: IO[bytes]) -> Table:
    columns: dict[str, list[str]] = {}
    starts: dict[str, int] = {}  # each case's first row
    rows = number = 0
    for batch in parallel_map(_read_batch, xes_batches(stream)):
        before = rows
        for name, length in batch.traces:
            number += 1
            if length:
                _register(starts, name, number, rows)
                rows += length
        keys = dict.fromkeys([*columns, *batch.columns])
        check_shape(rows, len(keys))
        for key in keys:
            if key not in columns:
                columns[key] = [""] * before
            columns[key] += batch.columns.get(key) or [""] * (rows - before)
    if not rows:
        raise UserError("it holds no events.")

    def where(row: int) -> str:
        name, start = list(starts.items())[bisect_right(list(starts.values()), row) - 1]
        return f"case {shorten(name)}, event {row - start + 1}"

    return Table(columns, where, {"Format": "XES"}, typed=True)


def _register(starts: dict[str, int], name: str, number: int, row: int) -> None:
    if not name.strip():
        raise UserError(f"trace {number} has no concept:name, so its case has no id.")
    if starts.setdefault(name, row) != row:
        raise UserError(f"two traces are named {shorten(name)}, and would merge in a stream.")


def _read_batch(document: bytes) -> Batch:
    traces, events = [], []
    for trace in _imported(document):
        attributes = {f"case:{key}": cell for key, cell in trace.attributes.items() if key}
        traces.append((_text(trace.attributes.get("concept:name")), len(trace)))
        events += [event._dict | attributes for event in trace]
    keys = [key for key in dict.fromkeys(chain.from_iterable(events)) if key]
    check_shape(len(events), len(keys))
    return Batch(traces, {key: _column(events, key) for key in keys})


def _imported(document: bytes) -> Any:
    import pm4py.read  # only now, so that a bad file is refused without waiting for it

    with TemporaryDirectory(prefix="aston-") as folder:
        (path := Path(folder, "batch.xes")).write_bytes(document)
        try:
            return pm4py.read.read_xes(
                str(path),
                variant="iterparse",
                return_legacy_log_object=True,
                encoding=None,
                show_progress_bar=False,
            )
        except SyntaxError as error:
            raise UserError(f"it is not valid XES: {error.msg}.") from None


def _column(events: list[dict[str, Any]], key: str) -> list[str]:
    cells = [event.get(key, "") for event in events]
    if set(map(type, cells)) != {str}:
        cells = list(map(_text, cells))
    shared: dict[str, str] = {}  # equal cells share one string
    return list(map(shared.setdefault, cells, cells))


def _text(value: Any) -> str:
    if isinstance(value, dict):  # an attribute that has children
        value = value["value"]
    return value or ""
