"""The rules that raise alerts."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from model.section import Duration, Section

Probability = Annotated[float, Field(gt=0, le=1)]


class NamedRule(Section):
    name: str = Field(min_length=1, max_length=200)


class DeadlineRule(NamedRule):
    """The case is likely to miss its deadline."""

    kind: Literal["deadline"]
    within: Duration | None = None
    by: str | None = None
    limits: dict[str, Duration] = Field(default_factory=dict)
    due: str | None = None
    threshold: Probability = 0.7

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.by is None) != (not self.limits):
            raise ValueError("`by` names an attribute and `limits` its durations: give both")
        if self.within is None and self.by is None and self.due is None:
            raise ValueError("a deadline needs `within`, `by` with `limits`, or `due`")
        return self


class ChanceRule(NamedRule):
    """An activity is likely to occur."""

    kind: Literal["chance"]
    activity: str
    threshold: Probability = 0.7


class SurpriseRule(NamedRule):
    """An event had less than this probability."""

    kind: Literal["surprise"]
    threshold: Probability = 0.001


class SilenceRule(NamedRule):
    """Nothing has happened for this long."""

    kind: Literal["silence"]
    after: Duration


Rule = Annotated[
    DeadlineRule | ChanceRule | SurpriseRule | SilenceRule, Field(discriminator="kind")
]


class AlertSettings(Section):
    """Alerts that the worker publishes."""

    rules: tuple[Rule, ...] = ()
    """Rules of the kinds deadline, chance, surprise and silence (docs/alerts.md), such as
    [{name = "Late", kind = "deadline", within = "5d"}]."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name, count in Counter(rule.name for rule in self.rules).items():
            if count > 1:
                raise ValueError(f"{count} rules are called {name!r}; each needs its own name")
        return self
