import re
import signal
import urllib.request

import psutil
import pytest

from model.errors import UserError
from monitor.config import Settings
from monitor.demo.scenario import users_log
from tests.processes import Process, wait_until
from tests.traces import log

STORY = (
    "The process changes",
    r"Accuracy \S+ 0\.([0-6]|7[0-4])",
    "It is promoted",
    r"Accuracy \S+ 0\.[89]",
)


@pytest.fixture
def scratch(tmp_path):
    """The demo's place for temporary files."""
    (folder := tmp_path / "scratch").mkdir()
    return folder


def services_of(demo):
    """Waits for the keeper, the worker and the dashboard."""
    children = psutil.Process(demo.pid).children
    demo.wait_for(lambda: "Training briefly" in demo.stdout)
    return {child.cmdline()[-1]: child for child in children()}


def assert_nothing_is_left(services, scratch):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(services) >= 3
    wait_until(lambda: all(map(gone, services.values())), "the services to end")
    assert not list(scratch.glob("aston-*"))


def test_accuracy_falls_and_recovers_until_ctrl_c(scratch):
    with Process("demo", "--rate", 1000, env={"TMPDIR": str(scratch)}) as demo:
        demo.wait_for(lambda: "The process changes" in demo.stdout)
        address = demo.wait_for(lambda: re.search(r"Dashboard: (http://127\S+)", demo.stdout))[1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            assert page.status == 200
        for steps in (2, 3, 4):
            story = re.compile(".*".join(STORY[:steps]), re.DOTALL)
            demo.wait_for(lambda story=story: story.search(demo.stdout), story.pattern)
        services = services_of(demo)
        demo.signal(signal.SIGINT)
        assert demo.wait() == 130
        assert "Traceback" not in demo.stderr
    assert_nothing_is_left(services, scratch)


def test_a_demo_that_is_killed_leaves_nothing(scratch):
    with Process("demo", env={"TMPDIR": str(scratch)}) as demo:
        services = services_of(demo)
        demo.kill()
    assert_nothing_is_left(services, scratch)


def test_the_demo_fails_when_its_worker_dies(scratch):
    with Process("demo", "--once", env={"TMPDIR": str(scratch)}) as demo:
        services = services_of(demo)
        services["worker"].kill()
        assert demo.wait() == 1
        assert "Error: The worker ended with status -9" in demo.stderr
    assert_nothing_is_left(services, scratch)


def test_a_users_log_is_split_by_time_into_cases_to_learn_and_unseen_ones():
    traces = log("ABC", "AC", copies=5)
    scenario = users_log("log.csv", traces[::-1], Settings(), once=False)
    assert (scenario.history, scenario.live) == (traces[:7], traces[7:])


def test_one_case_is_too_few():
    with pytest.raises(UserError, match=r"tiny.csv has one"):
        users_log("tiny.csv", log("AB"), Settings(), once=True)
