"""The JSON form of one event: a message on the input topic, or a line of a .jsonl file."""

import codecs
import math
from collections.abc import Mapping
from datetime import MAXYEAR, MINYEAR, datetime, tzinfo
from typing import Annotated, Any, NotRequired

import msgspec
from pydantic import AliasChoices, Field, StrictFloat, StrictInt, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from model.events import Event, Scalar, format_time, to_time

MAX_MESSAGE_BYTES = 512 * 1024
MAX_ATTRIBUTE_BYTES = 128 * 1024  # all attributes of one event, as JSON
MAX_FIELD_LENGTH = 1000

Name = Annotated[
    Annotated[str, Field(max_length=MAX_FIELD_LENGTH)] | StrictInt | StrictFloat,
    Field(union_mode="left_to_right"),
]


def _also(name: str, xes_name: str, description: str) -> Any:
    return Field(
        validation_alias=AliasChoices(name, xes_name),
        description=f"{description} Also read as {xes_name}.",
    )


class EventMessage(TypedDict):
    """One event of a running case. Other fields are ignored."""

    case_id: Annotated[Name, _also("case_id", "case:concept:name", "The case.")]
    activity: Annotated[Name, _also("activity", "concept:name", "What happened.")]
    timestamp: Annotated[str, _also("timestamp", "time:timestamp", "When, in ISO 8601.")]
    resource: NotRequired[Annotated[Name | None, _also("resource", "org:resource", "Who did it.")]]
    lifecycle: NotRequired[
        Annotated[Name | None, _also("lifecycle", "lifecycle:transition", "Such as start.")]
    ]
    event_id: NotRequired[
        Annotated[Name | None, _also("event_id", "identity:id", "Makes a repeat harmless.")]
    ]
    end: NotRequired[Annotated[bool | None, Field(description="True on a case's last event.")]]
    attributes: NotRequired[dict[str, Any] | None]


class BadEvent(ValueError):
    """An event that cannot be taken. `reason` is one of a few fixed words; `detail` explains."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail


_validator = TypeAdapter(EventMessage).validator


def parse_event(data: bytes | None, zone: tzinfo) -> tuple[str, Event, bool]:
    """The case id, the event, and whether it is marked as the case's last."""
    try:
        message = _validator.validate_json(checked_body(data))
    except ValidationError as error:
        raise explain(error) from None
    return _unpack(message, zone)


def event_from_fields(fields: Mapping[str, object], zone: tzinfo) -> tuple[str, Event, bool]:
    """As `parse_event`, for a message that is already decoded."""
    try:
        message = _validator.validate_python(fields)
    except ValidationError as error:
        raise explain(error) from None
    return _unpack(message, zone)


def event_message(case_id: str, event: Event, end: bool = False) -> dict[str, object]:
    message: dict[str, object] = {
        "case_id": case_id,
        "activity": event.activity,
        "timestamp": format_time(event.time),
    }
    if event.resource is not None:
        message["resource"] = event.resource
    if event.lifecycle is not None:
        message["lifecycle"] = event.lifecycle
    if event.event_id is not None:
        message["event_id"] = event.event_id
    if end:
        message["end"] = True
    if event.attributes:
        message["attributes"] = event.attributes
    return message


def checked_body(data: bytes | None) -> bytes:
    if not data:
        raise BadEvent("invalid_json", "The message is empty.")
    if len(data) > MAX_MESSAGE_BYTES:
        raise BadEvent(
            "too_large", f"The message has {len(data):,} bytes; the limit is {MAX_MESSAGE_BYTES:,}."
        )
    return data.removeprefix(codecs.BOM_UTF8)


def parse_time(text: str, zone: tzinfo) -> int:
    try:
        # Python would read the epoch time 1701011200000 as a day in 1701.
        if text.lstrip()[:9].isdigit():
            raise ValueError
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise BadEvent(
            "invalid_timestamp",
            f"The timestamp {text[:60]!r} is not ISO 8601, such as 2024-03-04T09:00:00Z.",
        ) from None
    if not MINYEAR < moment.year < MAXYEAR:
        raise BadEvent("invalid_timestamp", f"The timestamp {text[:60]!r} is a placeholder.")
    return to_time(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def as_name(value: str | float | None) -> str | None:
    """Text for an id or a name. 7 and 7.0 are one name; blank text and NaN are none."""
    if value is None or isinstance(value, str):
        return value if value and not value.isspace() else None
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        value = int(value) if value.is_integer() else value
    if len(text := str(value)) > MAX_FIELD_LENGTH:
        raise BadEvent("field_too_long", f"A number has over {MAX_FIELD_LENGTH:,} digits.")
    return text


def explain(error: ValidationError) -> BadEvent:
    return BadEvent(*_reason_and_detail(error.errors(include_url=False, include_input=False)[0]))


def _unpack(message: EventMessage, zone: tzinfo) -> tuple[str, Event, bool]:
    case_id, activity = as_name(message["case_id"]), as_name(message["activity"])
    if case_id is None or activity is None:
        raise BadEvent("missing_field", f"{'activity' if case_id else 'case_id'} is blank.")
    resource, lifecycle = message.get("resource"), message.get("lifecycle")
    event_id, attributes = message.get("event_id"), message.get("attributes")
    event = Event(
        activity,
        parse_time(message["timestamp"], zone),
        None if resource is None else as_name(resource),
        None if lifecycle is None else as_name(str(lifecycle).lower()),
        None if event_id is None else as_name(event_id),
        _scalars(attributes) if attributes else None,
    )
    return case_id, event, message.get("end") is True


def _scalars(attributes: dict[str, Any]) -> dict[str, Scalar] | None:
    """Nulls are left out. Lists, objects and numbers that no float holds become their JSON text."""
    scalars: dict[str, Scalar] = {}
    for name, value in attributes.items():
        if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e300):
            scalars[name] = value
        elif (text := msgspec.json.encode(value).decode()) != "null":
            scalars[name] = text
    check_attributes(scalars)
    return scalars or None


def check_attributes(scalars: dict[str, Scalar]) -> None:
    if (size := len(msgspec.json.encode(scalars))) > MAX_ATTRIBUTE_BYTES:
        raise BadEvent(
            "too_large",
            f"The attributes take {size:,} bytes; the limit is {MAX_ATTRIBUTE_BYTES:,}.",
        )


def _reason_and_detail(error: ErrorDetails) -> tuple[str, str]:
    kind, text = error["type"], error["msg"]
    if kind == "json_invalid":
        if "recursion limit" in text:
            return "too_deep", "The message is nested more than 200 levels deep."
        return "invalid_json", f"{text}."
    if not error["loc"]:
        return "invalid_json", "The message is not a JSON object."
    field = error["loc"][0]
    if kind == "missing":
        return "missing_field", f"{field} is missing."
    if kind == "string_too_long":
        return "field_too_long", f"{field} has over {MAX_FIELD_LENGTH:,} characters."
    if field in ("timestamp", "time:timestamp"):
        hint = "For epoch times, set mapping.time_unit."
        return "invalid_timestamp", f"{field} is not text in ISO 8601. {hint}"
    return "invalid_field", f"{field}: {text}."
