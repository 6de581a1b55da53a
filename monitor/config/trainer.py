"""Settings of the model store and the trainer."""

from model.section import Section


class ModelSettings(Section):
    """The model store."""

    store: str = "models"
    """A folder, or an fsspec URL such as s3://bucket/models."""


class TrainerSettings(Section):
    """The service that refreshes the model."""
