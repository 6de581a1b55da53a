"""Each check fails without one of the overrides."""

import uuid

import pytest

from monitor.config import Settings
from monitor.kafka.topics import prepare_topics
from tests.monitor.worker import faust_scenario
from tests.processes import Process


@pytest.fixture(scope="module")
def outcome(broker):
    settings = Settings(kafka={"brokers": broker, "namespace": f"test-{uuid.uuid4().hex[:12]}"})
    prepare_topics(settings)
    with Process(settings=settings, module=faust_scenario.__name__) as scenario:
        scenario.wait()
        return scenario.stdout.split(), scenario.stderr


@pytest.mark.parametrize("check", faust_scenario.CHECKS)
def test_the_app(outcome, check):
    held, log = outcome
    assert check in held, log
