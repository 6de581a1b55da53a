"""Time to a warm worker's first prediction, and from each event's intended send to its answer."""

import time
from itertools import islice

from benchmarks.rig import (
    apache_kafka,
    describe_delays,
    fresh_topics,
    log_stream,
    paced,
    parser,
    timing_follower,
    work_off,
)
from tests.processes import Process
from tests.streams import encoded

BACKLOG = 40_000
SLOW_RATE = 100
WARM_UP_RATE, WARM_UP_SECONDS = 500, 10


def main():
    options = parser(__doc__, log=True)
    options.add_argument("--seconds", type=int, default=15, help="at each rate")
    given = options.parse_args()
    stream = log_stream(given.log, None)

    def take(count):
        return [encoded(*message) for message in islice(stream, count)]

    with (
        apache_kafka(given.broker) as broker,
        fresh_topics(broker, given.models) as settings,
        timing_follower(settings) as answers,
    ):
        # The first worker warms the kernels' cache on disk, and the broker's transaction code.
        with Process("worker", settings=settings) as worker:
            worker.wait_for_log("Partitions assigned")
            paced(settings, answers, take(WARM_UP_RATE * WARM_UP_SECONDS), WARM_UP_RATE)
            worker.stop()
        began = time.monotonic()
        with Process("worker", settings=settings) as worker:
            paced(settings, answers, take(1), SLOW_RATE)
            first, cpu = answers.kept[-1][1] - began, worker.cpu_seconds()
            print(f"first prediction, group join included: {first:.1f} s ({cpu:.1f} CPU s)")
            top = BACKLOG / work_off(settings, answers, [worker], take(BACKLOG))[1]
            print(f"top rate: {top:,.0f} events a second")
            for rate in SLOW_RATE, round(top / 4), round(top / 2):
                delays = paced(settings, answers, take(rate * given.seconds), rate)
                print(f"{rate:,} a second: {describe_delays([delay for _, delay in delays])}")


if __name__ == "__main__":
    main()
