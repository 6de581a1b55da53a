"""Which column holds what."""

from model.errors import UserError
from model.logs.grid import Table, Wanted, plain, quoted
from model.logs.settings import LogSettings

# The names that XES, Disco, Celonis and databases use. Where a file has several, the first counts.
USUAL_NAMES = {
    "case": "case:concept:name, case id, case key, case, trace id, case number, case identifier, "
    "case name, process instance id, fall id",
    "activity": "concept:name, event concept:name, activity, activity name, activity en, "
    "activity de, event name, task, task name, event, activity id, aktivität",
    "timestamp": "time:timestamp, event time:timestamp, complete timestamp, end timestamp, "
    "timestamp, event timestamp, activity timestamp, event time, complete time, completion time, "
    "end time, date time, event date, date, time, start timestamp, start time, zeitstempel",
    "resource": "org:resource, event org:resource, resource, resource name, resource id, "
    "user name, user, user id, performer, originator, ressource",
    "lifecycle": "lifecycle:transition, event lifecycle:transition, lifecycle, lifecycle id",
    "event id": "identity:id, event id",
}
REQUIRED = ("case", "activity", "timestamp")
# A day and a time of day in two columns.
SPLIT_TIMES = [
    *((f"{word} date", f"{word} time") for word in ("event", "end", "start")),
    *(("date", clock) for clock in ("time", "timestamp", "event time", "end time", "start time")),
]


def wanted_columns(settings: LogSettings) -> Wanted:
    return [{plain(name) for name in _names(role, settings)} for role in REQUIRED]


def find_columns(table: Table, settings: LogSettings) -> dict[str, str]:
    """The column of each role that has one."""
    roles = {}
    for role in USUAL_NAMES:
        found = next(filter(None, map(table.find, _names(role, settings))), None)
        chosen = _chosen(role, settings)
        if found is not None:
            roles[role] = found
        elif chosen or role in REQUIRED:
            what = f"there is no column {chosen!r}" if chosen else f"no {role} column is recognised"
            raise UserError(
                f"{what}. The columns are {quoted(table.header)}. Set --{role}-column to one."
            )
    for pair in SPLIT_TIMES:
        if plain(roles["timestamp"]) not in map(plain, pair):
            continue
        day, clock = map(table.find, pair)
        if day and clock and _are_clocks(table, clock):
            roles["timestamp"], roles["time of day"] = day, clock
            break
    return roles


def _chosen(role: str, settings: LogSettings) -> str | None:
    return getattr(settings, f"{role}_column", None)


def _names(role: str, settings: LogSettings) -> list[str]:
    if (chosen := _chosen(role, settings)) is None:
        return USUAL_NAMES[role].split(", ")
    return [chosen, f"case:{chosen}"] if chosen else []


def _are_clocks(table: Table, name: str) -> bool:
    return any(":" in cell[:3] for cell in table.columns[name][:1])
