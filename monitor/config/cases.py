"""Settings for events and for the life of a case."""

from zoneinfo import ZoneInfo

from pydantic import Field

from model.section import Duration, Section, written


class EventSettings(Section):
    """How events are read, from Kafka and from files."""

    timezone: ZoneInfo = written("UTC")
    """The zone of times that name none, such as Europe/Madrid."""


class CaseSettings(Section):
    """When a case ends, and how many are held."""

    end_activities: frozenset[str] = frozenset()
    """Activities that end a case, in training and in serving. May be "activity+lifecycle"."""
    idle: Duration = written("365d")
    """A case expires when the worker has run this long without an event for it."""
    grace: Duration = written("30d")
    """How long an ended case is remembered, so that it can reopen or take late events."""
    max_events: int = Field(default=10_000, ge=1)
    """Events of one case beyond this many are rejected."""
    max_open: int = Field(default=2_000_000, ge=1)
    """New cases are rejected while one worker holds this many open ones."""
    max_ended: int = Field(default=100_000, ge=0)
    """Ended cases remembered over all partitions. Past this, the oldest go before their time."""
    row_attributes: tuple[str, ...] = ()
    """Attributes to add to the rows of the open-cases topic and of `aston predict --open`."""
