"""Sharing a long job among the machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ALONE = 2  # a job of so few items is done before other processes could help
MAX_PROCESSES = 4  # one process cannot hand out work to more


def parallel_map(work: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """As `map`. The forked processes inherit whatever the first items made this one import."""
    yield from map(work, islice(items, ALONE))
    ahead = list(islice(items, ALONE + 1))
    if len(ahead) <= ALONE or (processes := _processes()) < 2:
        yield from map(work, chain(ahead, items))
        return
    # Ctrl-C is for this process, which ends the others. If it is killed, they see their pipe close.
    deaf = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("fork").Pool(processes, signal.signal, deaf) as pool:
        pending = deque(pool.apply_async(work, (item,)) for item in ahead)
        for item in items:
            pending.append(pool.apply_async(work, (item,)))
            if len(pending) > 2 * processes:
                yield pending.popleft().get()
        yield from (result.get() for result in pending)


def _processes() -> int:
    """Forking is safe only on Linux, and only while no other thread may hold a lock."""
    if sys.platform != "linux":
        return 1
    if threading.active_count() > 1 or multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), MAX_PROCESSES)
