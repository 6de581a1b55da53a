"""CPU time of backfill, check and tail on Apache Kafka, each beside a plainer way to do its work.

python -m benchmarks.commands LOG --models DIR [--events 1000 200000]
"""

import resource
import tempfile
from pathlib import Path

from benchmarks.rig import apache_kafka, fresh_topics, log_records, parser
from monitor.kafka.names import Names
from tests.processes import Process
from tests.streams import new_producer, send

ROUNDS = 3


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(settings, *arguments):
    """The CPU seconds and the output of one command."""
    before = children_cpu()
    with Process(*arguments, settings=settings) as process:
        if process.popen.wait():
            raise SystemExit(process.stderr)
        return children_cpu() - before, process.stdout


def measure(settings, records, export, rounds):
    export.write_bytes(b"".join(value + b"\n" for _, value in records))
    names, writer = Names.of(settings), new_producer(settings, linger_ms=20)
    answers = run(settings, "predict", export)[1].encode().splitlines()
    send(writer, names.events, records)
    send(writer, names.predictions, [(k, a) for (k, _), a in zip(records, answers, strict=True)])
    whole = ("tail", "--no-follow", "--from-beginning")
    pairs = [
        (("backfill", export, "--all-open"), ("inspect", export)),
        (("check",), ("topics",)),
        (("tail", "--no-follow"), ("topics",)),
        (("tail", "--no-follow", "--case", "absent"), whole),
        ((*whole, "--text"), whole),
    ]
    commands = dict.fromkeys(command for pair in pairs for command in pair)
    cost = {each: min(run(settings, *each)[0] for _ in range(rounds)) for each in commands}
    for command, plain in pairs:
        name, other = (" ".join(w for w in words if w != export) for words in (command, plain))
        ratio = cost[command] / cost[plain]
        print(f"  {name:42}{cost[command]:6.1f} s {ratio:5.1f} x {other}", flush=True)


def main():
    options = parser(__doc__, log=True)
    options.add_argument("--events", type=int, nargs="+", default=[1000, 200_000])
    options.add_argument("--rounds", type=int, default=ROUNDS)
    given = options.parse_args()
    with apache_kafka(given.broker) as broker, tempfile.TemporaryDirectory() as folder:
        for events in given.events:
            records = log_records(given.log, events)
            print(f"{events:,} events in {len(dict(records)):,} cases")
            with fresh_topics(broker, given.models) as settings:
                measure(settings, records, Path(folder, "export.jsonl"), given.rounds)


if __name__ == "__main__":
    main()
