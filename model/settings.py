"""Settings that decide what is learnt."""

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


class TrainingSettings(Section):
    """How a network is trained."""

    seed: int = 0
    """Seeds the weights, the validation cases and the order of batches."""


class Recipe(Section):
    """All that training needs besides the traces."""

    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
