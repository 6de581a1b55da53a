import re
import signal
import socket
import urllib.request

import psutil
import pytest

from model.errors import UserError
from monitor.config import Settings
from monitor.demo.scenario import users_log
from tests.processes import Process, wait_until
from tests.traces import log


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


def test_a_users_log_is_answered_without_touching_their_broker_or_store(tmp_path, scratch):
    rows = [
        f"{number},{name},2024-03-{1 + number // 10:02} {8 + step:02}:00,e{number}-{step}"
        for number in range(100)
        for step, name in enumerate(["Open", "[red]Fix\x1b", "Close"])
    ]
    (tmp_path / "log.csv").write_text("\n".join(["case,activity,timestamp,event_id", *rows]))
    with socket.create_server(("127.0.0.1", 0)) as their_broker:
        address = f"127.0.0.1:{their_broker.getsockname()[1]}"
        (config := tmp_path / "config.toml").write_text(
            f'kafka.brokers = "{address}"\nmodels.store = "{tmp_path}/theirs"\ntraining.steps = 60'
        )
        env = {"TMPDIR": str(scratch), "ASTON_KAFKA__BROKERS": address, "ASTON_KAFKA__TLS": "true"}
        arguments = (tmp_path / "log.csv", "--once", "--config", config, "--all-finished")
        with Process("demo", *arguments, env=env) as demo:
            services = services_of(demo)
            assert demo.wait() == 0
            assert "90 events, 90 predictions" in demo.stdout
            assert "→ [red]Fix\\x1b → Close" in demo.stdout
            assert not list(demo.folder.iterdir())
        their_broker.setblocking(False)
        with pytest.raises(BlockingIOError):
            their_broker.accept()
    assert not (tmp_path / "theirs").exists()
    assert_nothing_is_left(services, scratch)


def test_the_simulated_process_is_shown_until_ctrl_c(scratch):
    with Process("demo", "--rate", 1000, env={"TMPDIR": str(scratch)}) as demo:
        demo.wait_for(lambda: "The process changes" in demo.stdout)
        address = demo.wait_for(lambda: re.search(r"Dashboard: (http://127\S+)", demo.stdout))[1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            assert page.status == 200
        demo.wait_for(lambda: "detects drift" in demo.stdout)
        services = services_of(demo)
        demo.signal(signal.SIGINT)
        assert demo.wait() == 130
        assert "Traceback" not in demo.stderr
    assert_nothing_is_left(services, scratch)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_demo_that_is_killed_leaves_nothing(scratch, number):
    with Process("demo", env={"TMPDIR": str(scratch)}) as demo:
        services = services_of(demo)
        demo.signal(number)
        demo.wait()
    assert_nothing_is_left(services, scratch)


def test_the_demo_fails_when_its_worker_dies(scratch):
    with Process("demo", "--once", env={"TMPDIR": str(scratch)}) as demo:
        services = services_of(demo)
        services["worker"].kill()
        assert demo.wait() == 1
        assert "Error: The worker ended with status -9" in demo.stderr
    assert_nothing_is_left(services, scratch)


def test_one_case_is_too_few():
    with pytest.raises(UserError, match=r"tiny.csv has one"):
        users_log("tiny.csv", log("AB"), Settings(), once=True)
