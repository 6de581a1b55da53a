"""Swaps models under load: the longest pause in any partition, and an audit of every answer."""

import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.rig import apache_kafka, fresh_topics, log_stream, parser
from monitor.config.trainer import ModelSettings
from monitor.kafka.topics import Names
from monitor.store import ModelStore
from tests.processes import Process
from tests.streams import Audit, Follower, Load, Oracle, altered

SWAPS = 3


def longest_pause(arrivals):
    by_partition = defaultdict(list)
    for partition, arrived, _ in arrivals:
        by_partition[partition].append(arrived)
    return max(b - a for times in by_partition.values() for a, b in pairwise(times))


def arrival(record):
    return record.partition(), time.monotonic(), record.value()


def main():
    options = parser(__doc__, log=True)
    options.add_argument("--rate", type=int, default=2000, help="events a second")
    given = options.parse_args()
    checkpoints = [ModelStore(ModelSettings(store=str(given.models))).load()[1]]
    while len(checkpoints) <= SWAPS:
        checkpoints.append(altered(checkpoints[-1]))
    with (
        tempfile.TemporaryDirectory() as folder,
        apache_kafka(given.broker) as broker,
        fresh_topics(broker, Path(folder)) as settings,
        Follower(settings, Names.of(settings).predictions, arrival) as answers,
        Process("worker", "--port", 0, settings=settings) as worker,
    ):
        store = ModelStore(settings.models)
        oracle = Oracle(settings, **{f"v{n}": each for n, each in enumerate(checkpoints, 1)})
        store.publish(checkpoints[0], [])
        worker.wait_until_ready()
        with Load(settings, oracle, log_stream(given.log, None), given.rate):
            worker.wait_for(lambda: len(answers.kept) > 3 * given.rate)
            steady = len(answers.kept)
            for number, checkpoint in enumerate(checkpoints[1:], 2):
                store.publish(checkpoint, [])
                worker.wait_for_log("Model loaded", number)
                time.sleep(1)
        worker.wait_for(lambda: len(answers.kept) >= oracle.count)
    predictions = [json.loads(value) for *_, value in answers.kept]
    print(f"answers by model: {dict(Counter(message['model'] for message in predictions))}")
    print(f"longest pause in a partition: {1000 * longest_pause(answers.kept[steady:]):.0f} ms")
    print(f"{oracle.count:,} events: {(audit := oracle.audit(predictions))}")
    sys.exit(audit != Audit())


if __name__ == "__main__":
    main()
