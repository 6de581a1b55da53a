"""Settings that turn other systems' messages into events."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.lexer import Lexer
from pydantic import AfterValidator, Field, model_validator

from model.section import Section

FIELDS = ("case_id", "activity", "timestamp", "resource", "lifecycle", "event_id", "end")


def _check_expression(text: str) -> str:
    try:
        jmespath.compile(text)
    except JMESPathError as error:
        raise ValueError(
            f"not a JMESPath expression (a name with a colon or a space needs quotes): {error}"
        ) from None
    # Both of these compile, and would then filter or reject every message.
    for token, following in pairwise(Lexer().tokenize(text)):
        match token["type"], following["type"]:
            case "eq" | "ne", "quoted_identifier":
                name = following["value"]
                raise ValueError(f"\"{name}\" names a field. For text, write '{name}'")
            case "unquoted_identifier", "lparen" if token["value"] not in Functions.FUNCTION_TABLE:
                raise ValueError(f"JMESPath has no function {token['value']}()")
    return text


Expression = Annotated[str, AfterValidator(_check_expression)]


class MappingSettings(Section):
    """How messages in another shape become events. Expressions are JMESPath."""

    preset: Literal["debezium"] | None = Field(default=None, examples=["debezium"])
    """Read Debezium's change events. Expressions then name the columns of the changed row."""
    case_id: Expression | None = Field(default=None, examples=["ticket.id"])
    """The case id."""
    activity: Expression | None = Field(default=None, examples=["status"])
    """The activity."""
    timestamp: Expression | None = Field(default=None, examples=["updated_at"])
    """The time. With the Debezium preset, the time of the change unless set."""
    time_unit: Literal["s", "ms", "us", "ns"] | None = Field(default=None, examples=["ms"])
    """The unit of epoch times: s, ms, us or ns."""
    resource: Expression | None = Field(default=None, examples=["assignee.name"])
    """The resource."""
    lifecycle: Expression | None = Field(default=None, examples=["phase"])
    """The lifecycle transition."""
    event_id: Expression | None = Field(default=None, examples=["uuid"])
    """The event's own id."""
    end: Expression | None = Field(default=None, examples=["status == `5`"])
    """True for the last event of a case."""
    attributes: dict[str, Expression] = Field(default_factory=dict)
    """Attributes by name, such as {priority = "fields.priority"}."""
    values: dict[str, dict[str, str]] = Field(default_factory=dict)
    """New values for a field or an attribute, such as {activity = {3 = "Resolved"}}."""
    filter: Expression | None = Field(default=None, examples=["type == 'ticket'"])
    """Only messages for which this holds are events. The others are counted and passed over."""
    only_when_changed: tuple[str, ...] = ()
    """Pass over an event unless one of these fields or attributes differs from the case's last.
    With the Debezium preset, ["activity"] unless set."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        known = {"activity", "resource", "lifecycle", *self.attributes}
        for setting, names in (
            ("values", set(self.values) - {"case_id"}),
            ("only_when_changed", set(self.only_when_changed)),
        ):
            if unknown := sorted(names - known):
                raise ValueError(f"{setting} names {unknown[0]!r}; it may name {sorted(known)}")
        return self

    @property
    def watched(self) -> tuple[str, ...]:
        by_preset = self.preset and "only_when_changed" not in self.model_fields_set
        return ("activity",) if by_preset else self.only_when_changed
