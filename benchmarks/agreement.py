"""Replays a log through a worker that is killed midway, and compares with `aston predict`."""

import json
import sys
from collections import Counter

from benchmarks.rig import apache_kafka, fresh_topics, parser
from monitor.kafka.reading import read_topic
from monitor.kafka.topics import Names
from tests.processes import Process
from tests.streams import Follower

KILLED_AT = (0.3, 0.6)


def comparable(line):
    return hash(json.dumps(json.loads(line) | {"source": None, "run": None}))


def output_of(settings, *arguments):
    with Process(*arguments, settings=settings) as process:
        if process.popen.wait():
            sys.exit(process.stderr)
        return process.stdout.splitlines()


def main():
    given = parser(__doc__, log=True).parse_args()
    with apache_kafka(given.broker) as broker, fresh_topics(broker, given.models) as settings:
        offline = Counter(map(comparable, output_of(settings, "predict", given.log.resolve())))
        output_of(settings, "replay", given.log.resolve())
        names = Names.of(settings)
        events = sum(1 for _ in read_topic(settings, names.events))
        with Follower(settings, names.predictions, lambda r: comparable(r.value())) as answers:
            for share in *KILLED_AT, 1:
                with Process("worker", settings=settings) as worker:
                    worker.wait_for(lambda share=share: len(answers.kept) >= share * events)
                print(f"worker killed after {len(answers.kept):,} predictions", file=sys.stderr)
    streamed = Counter(answers.kept)
    missing, extra = (offline - streamed).total(), (streamed - offline).total()
    print(f"{events:,} events, {streamed.total():,} predictions, {offline.total():,} offline")
    print(f"{missing} missing from the stream, {extra} different or repeated")
    sys.exit(not (streamed == offline and streamed.total() == events))


if __name__ == "__main__":
    main()
