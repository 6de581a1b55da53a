"""The short run. `python -m benchmarks.faults` is the long one, and times the recoveries."""

import psutil

from tests.faults import FORGETFUL, Storm
from tests.models import small_checkpoint
from tests.processes import wait_until
from tests.streams import Audit, Oracle

FAULTS = (
    *("refuse_produce", "join", "pause", "leave", "kill", "restart_brokers"),
    *("stop_with_backlog", "move_offsets_ahead"),
)


def test_faults_lose_spoil_and_repeat_nothing(local_kafka, configured):
    with local_kafka() as kafka:
        # The cache holds a few events, so cases keep dropping out of it.
        worker = {"session_timeout": 2, "cache_bytes": 50_000}
        settings = configured(kafka.address, worker=worker, cases=FORGETFUL)
        oracle = Oracle(settings, v1=small_checkpoint())
        with Storm(kafka, settings, oracle, seed=7, rate=200) as storm:
            for fault in FAULTS:
                print(fault, storm.strike(fault))
            assert storm.audit() == (Audit(0, 0, 0), Audit(0, 0, 0))
            wait_until(storm.state_was_compacted)
            assert storm.false_alarms() == []
            sockets = psutil.Process(storm.workers[0].pid).net_connections()
            assert not [each for each in sockets if each.status == psutil.CONN_LISTEN]
