"""Each offline command on generated logs of awkward shapes."""

import argparse
import csv
import tempfile
from pathlib import Path
from random import Random

from benchmarks.reading import measure
from model.events import SECOND, format_time
from tests.traces import START

# Cases, activities and the mean number of events in a case.
SHAPES = {
    "tiny": (10, 5, 4),
    "400-activities": (2000, 400, 15),
    "2000-events": (20, 12, 2000),
    "2.6-million": (130_000, 36, 20),
}


def write_log(path, cases, activities, length):
    """A random walk in which each activity has three successors."""
    random = Random(0)
    successors = [random.sample(range(activities), 3) for _ in range(activities)]
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(("case_id", "activity", "timestamp", "resource"))
        for case in range(cases):
            activity, time = 0, START + case * 600 * SECOND
            for _ in range(round(length * random.uniform(0.8, 1.2)) - 1):
                rows.writerow((case, f"step {activity}", format_time(time), random.randrange(20)))
                (activity,) = random.choices(successors[activity], (7, 2, 1))
                time += round(random.expovariate(1 / 600)) * SECOND
            rows.writerow((case, "done", format_time(time), 0))


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options.add_argument("--skip", nargs="+", default=[], metavar="COMMAND")
    given = options.parse_args()
    for shape in given.shapes:
        with tempfile.TemporaryDirectory() as folder:
            log, models = Path(folder, "log.csv"), ("--models", Path(folder, "models"))
            write_log(log, *SHAPES[shape])
            commands = {
                "inspect": (),
                "replay": ("--stdout",),
                "train": models,
                "predict": models,
                "evaluate": ("--output", Path(folder, "evaluation")),
            }
            for name, flags in commands.items():
                if name not in given.skip:
                    measure(f"{shape}: {name}", "-m", "monitor", name, log, *flags)


if __name__ == "__main__":
    main()
