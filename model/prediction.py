"""What to predict, and what a prediction holds."""

from typing import Literal

from pydantic import Field
from typing_extensions import TypedDict

from model.section import Section

Strategy = Literal["argmax", "random", "beam", "beam_normalized", "consensus"]


class SearchSettings(Section):
    """How `suffix` and `alternatives` are found."""

    strategy: Strategy = "beam_normalized"
    """One of argmax, random, beam, beam_normalized and consensus."""
    width: int = Field(default=5, ge=1, le=1024)
    """Hypotheses that the beam keeps."""
    alpha: float = Field(default=0.65, ge=0, le=2)
    """Exponent of the length normalisation."""


class ForecastSettings(Section):
    """The `forecast` block of each prediction."""

    samples: int = Field(default=48, ge=0, le=4096)
    """Futures sampled for each event. 0 turns the forecast off."""


class Alternative(TypedDict):
    suffix: list[str]
    probability: float


class Quantiles(TypedDict):
    p10: float
    p50: float
    p90: float


class Surprise(TypedDict):
    probability: float
    unknown_activity: bool


class Forecast(TypedDict):
    path: list[str]
    next: dict[str, float]
    ends: float
    chances: dict[str, float]
    remaining_seconds: Quantiles
    surprise: Surprise


class Prediction(TypedDict):
    suffix: list[str]
    probability: float
    alternatives: list[Alternative]
    forecast: Forecast | None
