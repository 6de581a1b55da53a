"""Events per CPU second of the worker and its baselines, side by side on Apache Kafka."""

import statistics
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

from benchmarks.rig import (
    apache_kafka,
    counting_follower,
    fresh_topics,
    log_records,
    parser,
    work_off,
)
from monitor.kafka.topics import Names
from tests.processes import Process

WARM_UP = 2000
QUIX_JOB = Path(__file__).with_name("quix_job.py")
# Events in a round: a few seconds of each contender's work.
EVENTS = {
    "textbook": 20_000,
    "quix": 100_000,
    "stream-layer": 300_000,
    "no-forecast": 60_000,
    "defaults": 30_000,
}
TARGETS = [
    ("stream-layer", "quix", 2),
    ("no-forecast", "textbook", 4),
    ("defaults", "textbook", 2),
]


def quix_python():
    script = ["--script", QUIX_JOB]
    subprocess.run([find_uv_bin(), "sync", "--quiet", *script], check=True)
    return subprocess.check_output([find_uv_bin(), "python", "find", *script], text=True).strip()


def start(contender, settings):
    names = Names.of(settings)
    job = (settings.kafka.brokers, names.worker_group, names.events, names.predictions)
    match contender:
        case "textbook":
            return Process(*job, module="benchmarks.textbook_faust")
        case "quix":
            return Process(*job, module="benchmarks.quix_job", python=quix_python())
        case "stream-layer":
            return Process(settings=settings, module="benchmarks.stream_layer")
        case "no-forecast":
            return Process("worker", settings=settings, env={"ASTON_FORECAST__SAMPLES": "0"})
    return Process("worker", settings=settings)


def measure(contender, settings, records):
    with counting_follower(settings) as answers, start(contender, settings) as process:
        work_off(settings, answers, [process], records[:WARM_UP])
        return work_off(settings, answers, [process], records[WARM_UP:])


def main():
    options = parser(__doc__, log=True)
    options.add_argument("--rounds", type=int, default=3)
    options.add_argument("--only", nargs="+", choices=EVENTS, default=list(EVENTS))
    given = options.parse_args()
    records = log_records(given.log, WARM_UP + max(EVENTS[name] for name in given.only))
    rounds = {name: [] for name in given.only}
    with apache_kafka(given.broker) as broker:
        for name in given.only * given.rounds:
            with fresh_topics(broker, given.models) as settings:
                cpu, wall = measure(name, settings, records[: WARM_UP + EVENTS[name]])
            rounds[name].append((EVENTS[name] / cpu, EVENTS[name] / wall))
            print(f"{name}: {EVENTS[name] / cpu:,.0f} events per CPU second", file=sys.stderr)

    rates = {}
    print(f"{'':14}{'events/CPU s':>14}{'us/event':>10}{'events/s':>10}")
    for name, measured in rounds.items():
        rates[name], per_second = map(statistics.median, zip(*measured, strict=True))
        print(f"{name:14}{rates[name]:14,.0f}{1e6 / rates[name]:10.1f}{per_second:10,.0f}")
    for ours, theirs, target in TARGETS:
        if ours in rates and theirs in rates:
            print(f"{ours} / {theirs}: {rates[ours] / rates[theirs]:.1f} (target {target})")


if __name__ == "__main__":
    main()
