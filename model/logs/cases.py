"""From a table of text to traces."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import tzinfo
from itertools import islice, repeat
from operator import attrgetter

from msgspec.structs import replace

from model.errors import UserError
from model.event_message import MAX_FIELD_LENGTH
from model.events import Event, Scalar, Trace
from model.logs.attributes import AttributeReader, Attributes, by_row
from model.logs.clocks import joined, read_clocks
from model.logs.columns import REQUIRED, find_columns
from model.logs.grid import BadCell, Table, quoted, shorten
from model.logs.log import Attribute, Log
from model.logs.settings import LogSettings
from model.logs.times import instants, parse_times

YEARS = range(1901, 3000)  # outside lie the values that databases and Excel write for no date
WHOLE_FLOAT = re.compile(r"\d+\.0|")
ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")


def log_of(table: Table, settings: LogSettings, zone: tzinfo) -> Log:
    roles = find_columns(table, settings)
    if not table.columns[roles["case"]]:
        raise UserError("it holds no events.")
    for role, column in roles.items():
        _check_cells(table, role, column)
        if role not in ("timestamp", "time of day"):
            table.columns[column] = _as_ids(table.columns[column])
    case_ids = table.columns[roles["case"]]
    if "event id" in roles and _repeats(case_ids, table.columns[roles["event id"]]):
        # It is a code of some other kind, and a worker would drop its repeats.
        del roles["event id"]
    times, date_format = _times(table, roles, settings, zone)
    reader = AttributeReader(table, settings, zone, date_format)
    attributes, of_cases, of_events = _attributes(reader, set(roles.values()))

    cases: dict[str, list[Event]] = defaultdict(list)
    events = map(
        Event, table.columns[roles["activity"]], times, *_optional(table, roles), of_events
    )
    rows = list(islice(of_cases, len(case_ids)))
    first, changing = _case_attributes(case_ids, rows)
    for case_id, event, values in zip(case_ids, events, rows, strict=True):
        if values and case_id in changing:
            event = _given(event, {n: v for n, v in values.items() if n in changing[case_id]})
        cases[case_id].append(event)
    traces = [_trace(case_id, events, first.get(case_id)) for case_id, events in cases.items()]
    facts = {f"{role.capitalize()} column": column for role, column in roles.items()}
    return Log(traces, {**table.facts, **facts, "Date format": date_format}, attributes)


def _check_cells(table: Table, role: str, column: str) -> None:
    cells = table.columns[column]
    for cell in cells if role == "timestamp" else dict.fromkeys(cells):
        if not cell.strip() and role in (*REQUIRED, "time of day"):
            row = cells.index(cell)
            others = [column[row] for column in table.columns.values() if column[row]]
            cause = f"is empty, beside {quoted(others[:5])}. Fill it in, or remove what is no event"
        elif len(cell) > MAX_FIELD_LENGTH:
            cause = f"has more than {MAX_FIELD_LENGTH:,} characters"
        elif "+" in cell and role in ("case", "timestamp") and ROUNDED.fullmatch(cell):
            cause = f"is {shorten(cell)}, which a spreadsheet has rounded. Export it as text"
        else:
            continue
        raise UserError(f"{table.where(cells.index(cell))}: the {role} ({column!r}) {cause}.")


def _as_ids(cells: list[str]) -> list[str]:
    """pandas writes 7 as 7.0 all down a column that has an empty cell. A live feed will say 7."""
    if all(map(WHOLE_FLOAT.fullmatch, cells)):
        return [cell.removesuffix(".0") for cell in cells]
    return cells


def _repeats(case_ids: list[str], event_ids: list[str]) -> bool:
    pairs = [pair for pair in zip(case_ids, event_ids, strict=True) if pair[1]]
    return len(set(pairs)) < len(pairs)


def _times(
    table: Table, roles: dict[str, str], settings: LogSettings, zone: tzinfo
) -> tuple[list[int], str]:
    cells = table.columns[roles["timestamp"]]
    if "time of day" in roles:
        cells = list(map(joined, cells, _clocks(table, roles["time of day"], settings)))
    try:
        moments, date_format = parse_times(cells, settings.date_format, zone)
        years = [moment.year for moment in moments]
        for year in set(years).difference(YEARS):
            row = years.index(year)
            raise BadCell(row, f"{shorten(cells[row])} is a placeholder for no date")
    except BadCell as error:
        where = f"{table.where(error.row)}: in the timestamp ({roles['timestamp']!r})"
        raise UserError(f"{where}, {error}.") from None
    return instants(moments, zone), date_format


def _clocks(table: Table, column: str, settings: LogSettings) -> list[str]:
    if "%" in (settings.date_format or ""):  # the pattern describes them as they are written
        return table.columns[column]
    try:
        return read_clocks(table.columns[column])
    except BadCell as error:
        raise UserError(
            f"{table.where(error.row)}: in {column!r}, {error}. If that column holds whole "
            "timestamps, set --timestamp-column to it. If it holds something else, rename it."
        ) from None


def _optional(table: Table, roles: dict[str, str]) -> Iterable[Iterable[str | None]]:
    """Each row's resource, lifecycle and event id."""
    for role in ("resource", "lifecycle", "event id"):
        if role not in roles:
            yield repeat(None)
            continue
        cells = table.columns[roles[role]]
        values = {c: c.lower() if role == "lifecycle" else c for c in set(cells) if c.strip()}
        yield map(values.get, cells)


def _attributes(
    reader: AttributeReader, taken: set[str]
) -> tuple[list[Attribute], Iterable[Attributes], Iterable[Attributes]]:
    """The attributes, and each row's values for its case and for its event."""
    attributes = []
    of_cases: dict[str, list[Scalar | None]] = {}
    of_events: dict[str, list[Scalar | None]] = {}
    for column, cells in reader.table.columns.items():
        if column not in taken:
            attribute, values = reader.read(column)
            attributes.append(attribute)
            (of_cases if attribute.of_case else of_events)[attribute.name] = [
                *map(values.get, cells)
            ]
    return attributes, by_row(of_cases), by_row(of_events)


def _case_attributes(
    case_ids: list[str], rows: list[Attributes]
) -> tuple[dict[str, dict[str, Scalar]], dict[str, set[str]]]:
    """For each case: the values that hold from its start, and the names whose value changes."""
    found: dict[str, dict[str, Scalar]] = {}
    changing: dict[str, set[str]] = defaultdict(set)
    for case_id, values in zip(case_ids, rows, strict=True):
        if values and (earlier := found.setdefault(case_id, values)) != values:
            found[case_id] = merged = {**values, **earlier}
            changing[case_id].update(name for name in values if values[name] != merged[name])
    for case_id, names in changing.items():
        found[case_id] = {n: v for n, v in found[case_id].items() if n not in names}
    return found, changing


def _trace(case_id: str, events: list[Event], attributes: Attributes) -> Trace:
    events.sort(key=attrgetter("time"))
    events[0] = _given(events[0], attributes)
    return Trace(case_id, events)


def _given(event: Event, attributes: Attributes) -> Event:
    if not attributes:
        return event
    return replace(event, attributes={**attributes, **(event.attributes or {})})
