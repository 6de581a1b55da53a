"""Running tasks on several cores, where the end of one task may bring new ones."""

import heapq
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, MutableSequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any

from model.errors import UserError

Progress = Callable[[int, int], None]
POLL_SECONDS = 0.5
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_shares: MutableSequence[float]  # in a child process: how far each running task has come


@dataclass(frozen=True)
class Task:
    place: int
    cost: float
    work: Callable[[Progress], Any]  # may run in another process, so it must survive pickling
    finish: Callable[[Any], None]  # takes the work's result, in this process

    def __lt__(self, other: "Task") -> bool:
        return (self.place, -self.cost) < (other.place, -other.cost)


class Pool:
    """Runs tasks by their place, and within one place the costliest first."""

    def __init__(self) -> None:
        self._waiting: list[Task] = []
        self._done = 0.0

    def add(self, task: Task) -> None:
        heapq.heappush(self._waiting, task)

    def run(self, jobs: int, report: Callable[[float], None]) -> None:
        """`report` is told how much of the tasks' cost is done."""
        # The matrices are too small to gain from threads, which would only fight over the cores.
        for name in THREAD_LIMITS:
            os.environ.setdefault(name, "1")
        if jobs > 1 and self._waiting:
            self._run_in_children(jobs, report)
        while self._waiting:
            self._run_here(heapq.heappop(self._waiting), report)

    def _run_here(self, task: Task, report: Callable[[float], None]) -> None:
        result = task.work(lambda done, total: report(self._done + task.cost * done / total))
        self._finish(task, result)

    def _finish(self, task: Task, result: object) -> None:
        self._done += task.cost
        task.finish(result)

    def _run_in_children(self, jobs: int, report: Callable[[float], None]) -> None:
        context = multiprocessing.get_context("spawn")
        shares: Any = context.RawArray("d", jobs)
        others = set(multiprocessing.active_children())
        with ProcessPoolExecutor(jobs, context, _start_child, (shares,)) as executor:
            try:
                # The executor watches a new process for its death only from the next submission on.
                for _ in range(jobs):
                    executor.submit(int)
                self._feed(executor, shares, report)
            except BrokenProcessPool:
                raise UserError(
                    "A process of the evaluation was killed, perhaps for lack of memory. "
                    "Run the command again with fewer --jobs: it will resume."
                ) from None
            except BaseException:
                for child in set(multiprocessing.active_children()) - others:
                    child.terminate()
                raise

    def _feed(
        self,
        executor: ProcessPoolExecutor,
        shares: MutableSequence[float],
        report: Callable[[float], None],
    ) -> None:
        running: dict[Future[Any], tuple[Task, int]] = {}
        free = list(range(len(shares)))
        while self._waiting or running:
            while self._waiting and free:
                task, slot = heapq.heappop(self._waiting), free.pop()
                shares[slot] = 0
                running[executor.submit(_work, task.work, slot)] = task, slot
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                task, slot = running.pop(future)
                free.append(slot)
                self._finish(task, future.result())
            report(self._done + sum(task.cost * shares[at] for task, at in running.values()))


def _start_child(shares: MutableSequence[float]) -> None:
    global _shares
    _shares = shares
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(work: Callable[[Progress], Any], slot: int) -> Any:
    def progress(done: int, total: int) -> None:
        _shares[slot] = done / total

    return work(progress)
