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
    window: int = Field(default=128, ge=1)
    """The decoder attends to so many of the latest events, which bounds a long case's cost."""
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """Dropout between GRU layers."""


class TrainingSettings(Section):
    """How a network is trained."""

    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds the weights, the validation cases and the order of batches."""
    steps: int | None = Field(default=None, ge=1)
    """The budget of optimiser steps. By default it follows the log's size."""
    epochs: int | None = Field(default=None, ge=1)
    """A budget in passes over all prefixes, used if `steps` is not set."""
    batch: int = Field(default=128, ge=1, le=4096)
    """Prefixes in each step."""
    prefixes_per_case: int = Field(default=4, ge=1)
    """How many of a batch's prefixes come from one case, and share its encoder pass."""
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    """Adam's highest learning rate."""
    anneal: bool = True
    """Warm the learning rate up, let it fall to zero, and average the recent weights."""
    weight_decay: float = Field(default=0.05, ge=0, le=1)
    """Decoupled weight decay."""
    timing_weight: float = Field(default=1.0, ge=0)
    """How much the remaining time shapes the encoder. At 0 only its own head learns it."""
    patience: int = Field(default=8, ge=1)
    """Stop after so many validations without a better loss."""
    validation_share: float = Field(default=0.15, gt=0, lt=1)
    """The share of cases held out to choose the weights and calibrate the remaining time."""
    device: str = Field(default="cpu", pattern=r"^(cpu|cuda(:\d+)?)$")
    """cpu, cuda or cuda:N."""


class Recipe(Section):
    """All that training needs besides the traces."""

    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()


# The settings that the paper trained with, keyed "section.key" as the command line's flags are.
PAPER: dict[str, object] = {
    "network.hidden": 32,
    "network.layers": 2,
    "network.embedding": 32,
    "network.window": 1000,
    "network.dropout": 0.1,
    "training.epochs": 150,
    "training.batch": 64,
    "training.prefixes_per_case": 1,
    "training.learning_rate": 0.005,
    "training.anneal": False,
    "training.weight_decay": 0,
    "training.timing_weight": 0,
    "training.patience": 150,
    "training.validation_share": 0.2,
}
