"""Settings of the model store and the trainer."""

from pydantic import Field

from model.section import Section


class ModelSettings(Section):
    """The model store."""

    store: str = Field(default="models", min_length=1)
    """A folder, or an fsspec URL such as s3://bucket/models."""
    keep: int = Field(default=10, ge=1)
    """The newest versions to keep, besides the current one and the one that served before it."""


class TrainerSettings(Section):
    """The service that refreshes the model."""
