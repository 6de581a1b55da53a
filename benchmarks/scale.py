"""The worker at scale: many workers, partitions or cases, a long backlog, one very long case."""

import time
from contextlib import ExitStack

from benchmarks.rig import (
    apache_kafka,
    counting_follower,
    describe_delays,
    fresh_topics,
    log_records,
    log_stream,
    paced,
    parser,
    read_stream,
    timing_follower,
    work_off,
)
from model.events import SECOND, Event
from monitor.kafka.topics import Names
from tests.processes import Process
from tests.streams import encoded, new_producer, send

MB = 1_000_000
WARM_UP = 2000
# For the runs of millions of events. Neither setting changes what a worker holds.
QUICK = {"search": {"strategy": "argmax"}, "forecast": {"samples": 0}}


def sized(events, given):
    return round(events * given.size)


def start(settings):
    return Process("worker", "--port", 0, settings=settings)


def send_backlog(settings, records):
    producer = new_producer(settings, linger_ms=50, compression_type="lz4")
    send(producer, Names.of(settings).events, records)


def has_answered(worker, events):
    return lambda: worker.metric("aston_predictions_total") >= events


def watch_memory(worker, is_done):
    """The highest resident memory until then."""
    highest = worker.memory_bytes()
    while not is_done():
        time.sleep(0.2)
        highest = max(highest, worker.memory_bytes())
    return highest


def workers(broker, given):
    events = sized(100_000, given)
    records = log_records(given.log, WARM_UP + events)
    for count in 1, 2:
        with fresh_topics(broker, given.models) as settings, ExitStack() as stack:
            answers = stack.enter_context(counting_follower(settings))
            running = [stack.enter_context(start(settings)) for _ in range(count)]
            for worker in running:
                worker.wait_for(lambda w=worker, share=4 // count: _partitions_of(w) == share)
                worker.wait_until_ready()
            work_off(settings, answers, running, records[:WARM_UP])
            cpu, wall = work_off(settings, answers, running, records[WARM_UP:])
        print(f"{count} at once: {events / wall:,.0f} events/s, {events / cpu:,.0f} per CPU s")


def _partitions_of(worker):
    assignments = worker.logged("Partitions assigned")
    return assignments and len(assignments[-1]["partitions"])


def partitions(broker, given):
    events = sized(100_000, given)
    records = log_records(given.log, WARM_UP + events)
    with (
        fresh_topics(broker, given.models, topics={"partitions": 100}) as settings,
        counting_follower(settings) as answers,
        start(settings) as worker,
    ):
        worker.wait_until_ready()
        claim = max(line["seconds"] for line in worker.logged("Serving") if "seconds" in line)
        work_off(settings, answers, [worker], records[:WARM_UP])
        cpu, _ = work_off(settings, answers, [worker], records[WARM_UP:])
        idle = worker.cpu_seconds()
        time.sleep(5)
        print(
            f"100 partitions: claimed in {claim:.1f} s, {events / cpu:,.0f} events per CPU s, "
            f"{(worker.cpu_seconds() - idle) / 5:.1%} of a core when idle, "
            f"{worker.memory_bytes() / MB:.0f} MB"
        )


def open_cases(broker, given):
    """Cases of five of the log's events that never end, with a restart at each size."""
    sample = [encoded("ID", event)[1] for _, event, _ in read_stream(given.log)]

    def record(number):
        key = b"case-%d" % (number // 5)
        return key, sample[number % len(sample)].replace(b"ID", key, 1)

    with fresh_topics(broker, given.models, **QUICK) as settings, ExitStack() as stack:
        worker, held = stack.enter_context(start(settings)), 0
        for events in (sized(count, given) for count in (100_000, 1_000_000, 5_000_000)):
            send_backlog(settings, map(record, range(held, events)))
            serving = watch_memory(worker, has_answered(worker, events - held))
            worker.stop()
            worker, held = stack.enter_context(start(settings)), events
            worker.wait_for_log("Partitions assigned")
            cpu, began = worker.cpu_seconds(), time.monotonic()
            recovering = watch_memory(worker, lambda w=worker: w.get("/readyz")[0] == 200)
            print(
                f"{worker.metric('aston_open_cases'):,.0f} open cases, {events:,} events: at most "
                f"{serving / MB:.0f} MB serving and {recovering / MB:.0f} MB recovering; recovered "
                f"in {time.monotonic() - began:.1f} s ({worker.cpu_seconds() - cpu:.1f} CPU s)",
                flush=True,
            )


def backlog(broker, given):
    """Closing cases, all waiting in Kafka before the worker starts."""
    events = 6 * sized(300_000, given)
    with fresh_topics(broker, given.models, **QUICK) as settings:
        send_backlog(settings, (encoded(*message) for message in log_stream(given.log, events)))
        with start(settings) as worker:
            for done in range(events // 6, events + 1, events // 6):
                highest = watch_memory(worker, has_answered(worker, done))
                print(f"{done:,} events: at most {highest / MB:.0f} MB", flush=True)


def long_case(broker, given):
    """Every other event belongs to one case of 10,000, of which each hundredth comes late."""
    stream = list(log_stream(given.log, sized(10_000, given)))
    records = []
    for number, (case_id, event, end) in enumerate(stream):
        second = number // 2 if number % 100 == 99 else number
        records += [
            encoded(case_id, event, end),
            encoded("long", Event(event.activity, second * SECOND, event.resource)),
        ]
    with (
        fresh_topics(broker, given.models) as settings,
        timing_follower(settings) as answers,
        start(settings) as worker,
    ):
        worker.wait_until_ready()
        delays = paced(settings, answers, records, rate=1000)
        others = describe_delays([delay for key, delay in delays if key != b"long"])
        print(f"other cases: {others}; {len(worker.logged('Partitions assigned')) - 1} rebalances")


RUNS = {run.__name__: run for run in (workers, partitions, long_case, backlog, open_cases)}


def main():
    options = parser(__doc__, log=True)
    options.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    options.add_argument("--size", type=float, default=1, help="a factor on the events of each run")
    given = options.parse_args()
    with apache_kafka(given.broker) as broker:
        for name in given.only:
            RUNS[name](broker, given)


if __name__ == "__main__":
    main()
