"""Which column holds what."""

import re

from model.errors import UserError
from model.logs.clocks import are_clocks, are_days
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
# A day and a time of day in two columns, as `plain` spells them.
DAY_AND_CLOCK = (("date", "time"), ("day", "time"), ("datum", "zeit"), ("datum", "uhrzeit"))
ANY_DAY = ("date", "eventdate", "day", "datum")
ANY_CLOCK = ("time", "eventtime", "timeofday", "uhrzeit", "zeit")
CLOCKS_OF_ANY_DAY = ("timestamp", "completetime", "completiontime", "endtime", "starttime")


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
    if pair := _day_and_clock(table, roles["timestamp"]):
        roles["timestamp"], roles["time of day"] = pair
    return roles


def _chosen(role: str, settings: LogSettings) -> str | None:
    return getattr(settings, f"{role}_column", None)


def _names(role: str, settings: LogSettings) -> list[str]:
    if (chosen := _chosen(role, settings)) is None:
        return USUAL_NAMES[role].split(", ")
    return [chosen, f"case:{chosen}"] if chosen else []


def _day_and_clock(table: Table, column: str) -> tuple[str, str] | None:
    """The two columns, if the one found holds only half of each timestamp."""
    name, cells = plain(column), table.columns[column]
    if column == "time:timestamp":  # whole by the XES standard, even at midnight
        return None
    # By its cells alone, 14.03.24 could be a time of day.
    if any(word in name for _, word in DAY_AND_CLOCK) and are_clocks(cells):
        names = [day for word, own in DAY_AND_CLOCK for day in _swapped(name, own, word)]
        day = _other(table, column, [*names, *ANY_DAY])
        return (day, column) if day else None
    if not are_days(cells):
        return None
    names = [clock for own, word in DAY_AND_CLOCK for clock in _swapped(name, own, word)]
    names += ANY_CLOCK + (CLOCKS_OF_ANY_DAY if name in ANY_DAY else ())
    clock = _other(table, column, names)
    return (column, clock) if clock else None


def _swapped(name: str, old: str, new: str) -> list[str]:
    return [name[: at.start()] + new + name[at.end() :] for at in re.finditer(old, name)]


def _other(table: Table, column: str, names: list[str]) -> str | None:
    found = filter(None, map(table.find, names))
    return next((own for own in found if own != column and any(table.columns[own])), None)
