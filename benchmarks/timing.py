"""Timing contenders side by side."""

import statistics
import time


def cpu_seconds(contenders, rounds):
    """The median CPU time of each function. They take turns, so a slow spell hits them all."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            began = time.process_time()
            work()
            times[name].append(time.process_time() - began)
    return {name: statistics.median(seconds) for name, seconds in times.items()}
