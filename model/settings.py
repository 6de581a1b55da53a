"""Settings that decide what is learnt."""

from pydantic import Field

from model.section import Section


class FeatureSettings(Section):
    """What the network sees and foretells, besides activities, resources and times."""

    categorical: tuple[str, ...] = ()
    """Case or event attributes to use as categories. Name none that is filled in afterwards."""
    numeric: tuple[str, ...] = ()
    """Case or event attributes to use as numbers."""
    milestone: str | None = None
    """Foretell the time to this activity, in place of the time to the case's end."""


class NetworkSettings(Section):
    """The size of a newly trained network."""

    hidden: int = Field(default=32, ge=1, le=1024)
    """Size of each GRU layer's state. A prediction's cost grows with its square."""
    layers: int = Field(default=2, ge=1, le=8)
    """GRU layers in the encoder, and again in the decoder."""
    embedding: int = Field(default=32, ge=1, le=1024)
    """Size of the embedding of an activity, a resource or a category."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """Dropout between GRU layers."""


class TrainingSettings(Section):
    """How a network is trained."""

    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds the weights, the validation cases and the order of batches."""
    steps: int | None = Field(default=None, ge=1)
    """The budget of optimiser steps. By default it follows the log's size."""


class Recipe(Section):
    """All that training needs besides the traces."""

    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
