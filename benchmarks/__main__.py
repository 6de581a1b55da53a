"""The product beside its baselines: every ratio in docs/performance.md."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.reading import measure


def python(module, *arguments):
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


def main():
    options = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    options.add_argument("logs", type=Path, nargs="+", help="the first also goes through Kafka")
    options.add_argument(
        "--models", type=Path, default=Path("models/benchmarks"), help="keeps a store for each log"
    )
    given = options.parse_args()
    jobs = [(log, "--models", given.models / log.name.partition(".")[0]) for log in given.logs]
    for job in jobs:
        if not job[-1].exists():
            python("monitor", "train", *job)
        python("benchmarks.engine", *job)
    python("benchmarks.step")
    python("benchmarks.worker", *jobs[0])
    python("benchmarks.latency", *jobs[0])
    measure("aston --help", "-m", "monitor", "--help")


if __name__ == "__main__":
    main()
