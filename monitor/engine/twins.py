"""Events that are both in an export and on the feed, whichever comes first.

Exports often drop fractions of a second. So within a second the export's order counts, and an
event that only the export has brought moves in time as far as it must to keep its place.
"""

from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter

from msgspec.structs import replace

from model.events import SECOND, Event
from model.predictor import Encoding
from monitor.engine.case import Case, agree

_time = attrgetter("time")


def missing_events(history: list[Event], known: list[Event]) -> list[tuple[int, Event]]:
    """The history's events that have no twin, with the places at which to insert them in turn."""
    pairs = _pair(history, known)
    twins = [twin for _, twin in pairs if twin is not None]
    missing: list[tuple[int, Event]] = []
    passed = gap = 0  # how many of the twins, and of the known events, come before this one
    for event, twin in pairs:
        if twin is not None:
            passed += 1
            continue
        wanted = bisect_left(known, event.time, key=_time)
        if passed and _second(known[twins[passed - 1]]) == _second(event):
            wanted = max(wanted, twins[passed - 1] + 1)
        if passed < len(twins) and _second(known[twins[passed]]) == _second(event):
            wanted = min(wanted, twins[passed])
        gap = max(gap, wanted)
        time = max(event.time, known[gap - 1].time) if gap else event.time
        time = max(time, missing[-1][1].time) if missing else time
        time = min(time, known[gap].time) if gap < len(known) else time
        missing.append((gap + len(missing), replace(event, time=time)))
    return missing


def is_awaited(case: Case, event: Event) -> bool:
    """Whether this event from the feed is the twin of a loaded one, and has not come before."""
    unmatched = case.unmatched or []
    if (place := _find_twin(unmatched, event)) is None:
        return False
    own_id = event.event_id
    return own_id is None or own_id == unmatched[place].event_id or not case.has_id(own_id)


def match(case: Case, event: Event) -> None:
    """Give the loaded twin the id and the exact time of this event, by which a repeat is known."""
    if not case.unmatched or (place := _find_twin(case.unmatched, event)) is None:
        return
    loaded = case.unmatched.pop(place)
    exact = replace(
        loaded,
        time=event.time if _second(event) == _second(loaded) else loaded.time,
        resource=event.resource or loaded.resource,
        event_id=event.event_id or loaded.event_id,
    )
    if exact == loaded:
        return
    events = case.events.copy()
    first, end = (bisect_left(events, (_second(loaded) + n) * SECOND, key=_time) for n in (0, 1))
    at = next(n for n in range(first, end) if events[n] is loaded)
    events[at] = exact
    if exact.time != loaded.time and end - first > 1:
        waiting = {id(other): n for n, other in enumerate(case.unmatched)}
        for n in range(first, end):
            if (slot := waiting.get(id(events[n]))) is not None:
                time = (min if n < at else max)(events[n].time, exact.time)
                events[n] = case.unmatched[slot] = replace(events[n], time=time)
        events[first:end] = sorted(events[first:end], key=_time)
    case.events, case.encoding = events, Encoding()
    if case.ids is not None:
        case.ids.add(exact.event_id)


def _pair(history: list[Event], known: list[Event]) -> list[tuple[Event, int | None]]:
    """Each event with its twin's place, each twin counted once. Other known ids are left out."""
    ids = {event.event_id for event in known} - {None}
    places: dict[tuple[int, str], list[int]] = {}
    for place, event in enumerate(known):
        places.setdefault(_key(event), []).append(place)
    pairs: list[tuple[Event, int | None]] = []
    for event in history:
        candidates = places.get(_key(event), [])
        if (found := _find_twin(map(known.__getitem__, candidates), event)) is not None:
            pairs.append((event, candidates.pop(found)))
        elif event.event_id not in ids:
            pairs.append((event, None))
        if event.event_id is not None:
            ids.add(event.event_id)
    return pairs


def _find_twin(events: Iterable[Event], event: Event) -> int | None:
    """The place among these events of one that is the same, as far as both sides can tell."""
    key = _key(event)
    for place, known in enumerate(events):
        if known.event_id is not None and event.event_id is not None:
            if known.event_id == event.event_id:
                return place
        elif _key(known) == key and agree(known.lifecycle, event.lifecycle):
            return place
    return None


def _key(event: Event) -> tuple[int, str]:
    return _second(event), event.activity


def _second(event: Event) -> int:
    return event.time // SECOND
