"""What every group of settings has in common."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Section(BaseModel):
    """A table of config.toml. Each field's docstring is its comment there."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        validate_default=True,
        allow_inf_nan=False,
        defer_build=True,
    )


def parse_duration(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(rf"(\d+(?:\.\d+)?) *({'|'.join(UNITS)})?", value.strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a duration such as 90s, 15m, 4h or 5d")
    if value.strip().endswith("M"):
        raise ValueError(
            f"{value!r} could be minutes or months. Write m for minutes, or d for days"
        )
    return float(match[1]) * UNITS[match[2] or "s"]


# Seconds, or text such as "4h".
Duration = Annotated[float, BeforeValidator(parse_duration), Field(ge=0)]


def written(text: str, **bounds: Any) -> Any:
    """A default as users would write it, parsed as theirs is: `idle: Duration = written("4h")`."""
    return Field(default=text, **bounds)
