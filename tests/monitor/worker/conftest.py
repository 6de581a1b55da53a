import uuid

import pytest

from monitor.config import Settings
from monitor.store import ModelStore
from tests.models import small_checkpoint


@pytest.fixture(scope="session")
def configured(tmp_path_factory):
    """Makes settings for a broker, whose store holds the small model as v1 unless told not to."""

    def make(broker, with_model=True, **sections):
        settings = Settings(
            kafka={"brokers": broker, "namespace": f"test-{uuid.uuid4().hex[:12]}"},
            models={"store": str(tmp_path_factory.mktemp("models"))},
            **sections,
        )
        if with_model:
            ModelStore(settings.models).publish(small_checkpoint(), [])
        return settings

    return make
