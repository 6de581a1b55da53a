"""Turning the input topic's messages into events, through the configured mapping."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jmespath
import pydantic_core
from jmespath.parser import ParsedResult

from model.event_message import BadEvent, as_name, checked_body, event_from_fields, parse_event
from model.events import Event, format_time, to_datetime
from monitor.config import Settings
from monitor.config.mapping import FIELDS, MappingSettings

# The case id, the event, and whether it is the last. A deleted case has no event.
Incoming = tuple[str, Event | None, bool]
# Returns None for a message that the mapping passes over, and raises BadEvent for a bad one.
Reader = Callable[[bytes | None], Incoming | None]
Search = Callable[[Any], Any]

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# An epoch time outside these years was read in the wrong unit.
PLAUSIBLE_YEARS = range(1971, 3000)


def event_reader(settings: Settings) -> Reader:
    if settings.mapping.model_dump(exclude={"only_when_changed"}, exclude_defaults=True):
        return (_Debezium if settings.mapping.preset else _Mapper)(settings).read
    return partial(parse_event, zone=settings.events.timezone)


class _Mapper:
    def __init__(self, settings: Settings) -> None:
        self._mapping: MappingSettings = settings.mapping
        self._zone = settings.events.timezone
        mapping = self._mapping
        self._fields = {name: _compile(getattr(mapping, name) or name) for name in FIELDS}
        self._attributes = {name: _compile(text) for name, text in mapping.attributes.items()}
        self._wanted = _compile(f"!!({mapping.filter})") if mapping.filter else None
        self._watched = mapping.watched

    def read(self, data: bytes | None) -> Incoming | None:
        if data is None:
            return None
        try:
            message = pydantic_core.from_json(checked_body(data))
        except BadEvent:
            raise
        except ValueError as error:
            reason = "too_deep" if "recursion limit" in str(error) else "invalid_json"
            raise BadEvent(reason, f"Invalid JSON: {error}.") from None
        return self._map(message)

    def _map(self, message: Any) -> Incoming | None:
        if self._wanted and not self._wanted(message):
            return None
        return self._event(self._select(message))

    def _select(self, message: Any) -> dict[str, Any]:
        fields = self._evaluate(self._fields, message)
        if self._attributes:
            fields["attributes"] = self._evaluate(self._attributes, message)
        elif isinstance(message, dict) and not self._mapping.preset:
            fields["attributes"] = message.get("attributes")
        return fields

    def _evaluate(self, expressions: dict[str, Search], message: Any) -> dict[str, Any]:
        values = {}
        for name, expression in expressions.items():
            if (value := expression(message)) is not None:
                if (names := self._mapping.values.get(name)) and not isinstance(value, list | dict):
                    key = str(value).lower() if isinstance(value, bool) else as_name(value)
                    value = names.get(key or "", value)
                values[name] = value
        return values

    def _event(self, fields: dict[str, Any]) -> Incoming:
        if (unit := self._mapping.time_unit) and "timestamp" in fields:
            fields["timestamp"] = from_epoch(fields["timestamp"], unit)
        return event_from_fields(fields, self._zone)


class _Debezium(_Mapper):
    """Change events from the JSON converter, with or without their schema."""

    def _map(self, message: Any) -> Incoming | None:
        change = message.get("payload", message) if isinstance(message, dict) else message
        if change is None:  # a tombstone, as the converter writes it with schemas on
            return None
        if not isinstance(change, dict) or "op" not in change:
            raise BadEvent("mapping_failed", "The message is no Debezium change: it has no op.")
        if change["op"] == "d":
            return self._deletion(change.get("before"))
        # A snapshot's own time says nothing of when the row got its status.
        if change["op"] in ("c", "u") or (change["op"] == "r" and self._mapping.timestamp):
            return self._change(change)
        return None

    def _deletion(self, row: Any) -> Incoming | None:
        case_id = self._select(row).get("case_id")
        name = as_name(case_id) if isinstance(case_id, str | int | float) else None
        return None if name is None else (name, None, False)

    def _change(self, change: dict[str, Any]) -> Incoming | None:
        row, before = change.get("after"), change.get("before")
        if self._wanted and not self._wanted(row):
            return None
        fields = self._select(row)
        if before and self._watched and (not self._wanted or self._wanted(before)):
            earlier = self._select(before)
            ends = fields.get("end") and not earlier.get("end")
            if not ends and _pick(earlier, self._watched) == _pick(fields, self._watched):
                return None
        if not self._mapping.timestamp:
            fields["timestamp"] = from_epoch(_CHANGE_TIME(change), "ms")
        return self._event(fields)


def _compile(text: str) -> Search:
    """Most expressions are a path of names, which plain look-ups follow ten times faster."""
    expression = jmespath.compile(text)
    tree = expression.parsed
    steps = tree["children"] if tree["type"] == "subexpression" else [tree]
    if any(step["type"] != "field" for step in steps):
        return partial(_search, expression)
    names = [step["value"] for step in steps]

    def follow(value: Any) -> Any:
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    return follow


def _search(expression: ParsedResult, value: Any) -> Any:
    try:
        return expression.search(value)
    # The library lets Python's own errors through, as when text is compared with a number.
    except (ArithmeticError, TypeError, ValueError) as error:
        raise BadEvent("mapping_failed", f"{expression.expression}: {error}"[:300]) from None


_CHANGE_TIME = _compile("source.ts_ms")


def _pick(fields: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    return [fields.get(name, fields.get("attributes", {}).get(name)) for name in names]


def from_epoch(value: Any, unit: str) -> Any:
    """ISO text for an epoch time, given as a number or as digits. Anything else stays as it is."""
    try:
        number = value if type(value) is int else float(value)
    except (TypeError, ValueError):
        return value
    try:
        time = (round(number * NANOSECONDS[unit]) + 500) // 1000
        if to_datetime(time).year in PLAUSIBLE_YEARS:
            return format_time(time)
    except (OverflowError, ValueError):
        pass
    raise BadEvent(
        "invalid_timestamp",
        f"{str(value)[:60]} is no plausible time in {unit} since 1970. Check mapping.time_unit.",
    )
