"""Time to a warm worker's first prediction, and from each event's intended send to its answer."""

import time

from benchmarks.rig import (
    apache_kafka,
    describe_delays,
    fresh_topics,
    log_records,
    paced,
    parser,
    timing_follower,
    work_off,
)
from tests.processes import Process

BACKLOG = 40_000
SLOW_RATE = 100
FASTEST_RATE = 40_000


def main():
    options = parser(__doc__, log=True)
    options.add_argument("--seconds", type=int, default=10, help="at each rate")
    given = options.parse_args()
    records = log_records(given.log, 2 * BACKLOG + given.seconds * (SLOW_RATE + FASTEST_RATE))

    def take(count):
        taken, records[:count] = records[:count], []
        return taken

    with (
        apache_kafka(given.broker) as broker,
        fresh_topics(broker, given.models) as settings,
        timing_follower(settings) as answers,
    ):
        # The first worker warms the broker and the kernels' cache on disk.
        with Process("worker", settings=settings) as worker:
            work_off(settings, answers, [worker], take(BACKLOG))
            worker.stop()
        began = time.monotonic()
        with Process("worker", settings=settings) as worker:
            paced(settings, answers, take(1), SLOW_RATE)
            first = answers.kept[-1][1] - began
            print(f"first prediction, join and {BACKLOG:,} events of state included: {first:.1f} s")
            top = BACKLOG / work_off(settings, answers, [worker], take(BACKLOG))[1]
            print(f"top rate: {top:,.0f} events a second")
            for rate in SLOW_RATE, min(round(top / 2), FASTEST_RATE):
                delays = paced(settings, answers, take(rate * given.seconds), rate)
                print(f"{rate:,} a second: {describe_delays([delay for _, delay in delays])}")


if __name__ == "__main__":
    main()
