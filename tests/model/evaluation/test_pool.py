import multiprocessing
import os
from functools import partial

import pytest

from model.errors import UserError
from model.evaluation.pool import Pool, Task
from tests.model.evaluation import chores


def test_a_task_added_later_goes_before_those_of_a_later_place():
    pool, done = Pool(), []

    def follow_up(name):
        done.append(name)
        pool.add(Task(0, 1, lambda _: "score 0", done.append))

    pool.add(Task(1, 9, lambda _: "train 1", done.append))
    pool.add(Task(0, 9, lambda _: "train 0", follow_up))
    pool.run(1, lambda _: None)
    assert done == ["train 0", "score 0", "train 1"]


def test_jobs_run_at_once_in_processes_of_their_own(tmp_path):
    pool, processes, reports = Pool(), [], []
    for place in range(2):
        pool.add(Task(place, 5, partial(chores.meet, tmp_path), processes.append))
    pool.run(2, reports.append)
    assert len({*processes, os.getpid()}) == 3
    assert reports[-1] == 10


@pytest.mark.parametrize(("work", "message"), [(chores.fail, "no good"), (chores.die, "killed")])
def test_a_failure_ends_the_other_jobs(tmp_path, work, message):
    pool, before = Pool(), multiprocessing.active_children()
    pool.add(Task(0, 1, partial(chores.meet, tmp_path), print))  # waits for ever
    pool.add(Task(1, 1, work, print))
    with pytest.raises(UserError, match=message):
        pool.run(2, lambda _: None)
    assert multiprocessing.active_children() == before
