import pytest

from monitor.config import Settings
from monitor.store import ModelStore
from tests.models import small_checkpoint


@pytest.fixture
def configured(tmp_path, namespace):
    """Makes settings for a broker, whose store holds the small model as v1 unless told not to."""

    def make(broker, with_model=True, **sections):
        settings = Settings(
            kafka={"brokers": broker, "namespace": namespace},
            models={"store": str(tmp_path / "models")},
            **sections,
        )
        if with_model:
            ModelStore(settings.models).publish(small_checkpoint(), [])
        return settings

    return make
