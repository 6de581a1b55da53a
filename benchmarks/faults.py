"""A long seeded run of faults on three brokers, audited against an oracle."""

import argparse
import random
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from monitor.config import Settings
from monitor.kafka.local import LocalKafka
from monitor.logging import configure_logging
from monitor.store import ModelStore
from tests.faults import BROKER_FAULTS, FORGETFUL, WORKER_FAULTS, Storm
from tests.models import small_checkpoint
from tests.streams import Audit, Oracle

SERVING_WITHIN_SECONDS = 15


def schedule(kinds, count, seed):
    """In rounds, each with every kind once in a random order."""
    rng = random.Random(seed)
    return [fault for _ in range(count) for fault in rng.sample(kinds, len(kinds))][:count]


def main():
    options = argparse.ArgumentParser(description=__doc__)
    kinds = WORKER_FAULTS + BROKER_FAULTS
    options.add_argument("--faults", type=int, default=54)
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("--rate", type=int, default=200, help="events a second")
    options.add_argument("--only", nargs="+", choices=kinds, default=kinds)
    given = options.parse_args()
    configure_logging("warning")
    recoveries = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, LocalKafka(Path(folder), nodes=3) as kafka:
        settings = Settings(
            kafka={"brokers": kafka.address}, models={"store": f"{folder}/models"}, cases=FORGETFUL
        )
        version = ModelStore(settings.models).publish(small_checkpoint(), [])
        oracle = Oracle(settings, **{version: small_checkpoint()})
        with Storm(kafka, settings, oracle, given.seed, given.rate) as storm:
            for fault in schedule(given.only, given.faults, given.seed):
                recoveries[fault].append(seconds := storm.strike(fault))
                print(f"{fault}: serving again after {seconds:.1f} s", file=sys.stderr)
            predictions, cases = storm.audit()
            alarms, compacted = storm.false_alarms(), storm.state_was_compacted()

    print(f"{'fault':20}{'times':>6}{'slowest recovery':>18}")
    for fault, seconds in sorted(recoveries.items()):
        print(f"{fault:20}{len(seconds):6}{max(seconds):16.1f} s")
    print(f"{oracle.count:,} events: {predictions}\n{len(oracle.ended):,} finished cases: {cases}")
    print(f"{len(alarms)} errors logged; state topic compacted: {compacted}", *alarms, sep="\n")
    slowest = max(map(max, recoveries.values()))
    right = predictions == cases == Audit() and not alarms
    sys.exit(not (right and slowest <= SERVING_WITHIN_SECONDS))


if __name__ == "__main__":
    main()
