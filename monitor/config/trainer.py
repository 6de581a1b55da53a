"""Settings of the model store and the trainer."""

from pydantic import Field

from model.section import Duration, Section, written


class ModelSettings(Section):
    """The model store."""

    store: str = Field(default="models", min_length=1)
    """A folder, or an fsspec URL such as s3://bucket/models."""
    keep: int = Field(default=10, ge=1)
    """The newest versions to keep, besides the current one and the one that served before it."""


class TrainerSettings(Section):
    """The service that refreshes the model."""

    window: int = Field(default=5000, ge=100)
    """The latest finished cases to learn from."""
    min_cases: int = Field(default=100, ge=10)
    """Finished cases to wait for before the first model, and after a drift."""
    new_cases: int = Field(default=1000, ge=1)
    """Retrain after this many new finished cases, or as soon as they have doubled the window."""
    every: Duration = written("1d")
    """Retrain after this long, if any new case has finished."""
    rolling_cases: int = Field(default=200, ge=1, le=100_000)
    """Live accuracy is the mean over this many of the latest finished cases."""
    report_every: Duration = written("10s")
    """The least time between two reports of live accuracy."""
    port: int | None = Field(default=None, ge=0, le=65535)
    """Serve /healthz, /readyz and /metrics on this port. Unset, no port is opened."""
    host: str = "127.0.0.1"
    """The address that this port is bound to."""
