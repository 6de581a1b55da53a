"""The product as a user installs it: from a wheel, far from the checkout."""

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from model.predictor import compile_kernels
from tests.models import small_checkpoint
from tests.processes import ONE_THREAD

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    (path,) = folder.iterdir()
    return path


@pytest.fixture(scope="module")
def aston(wheel, tmp_path_factory):
    """The command, in a new environment that borrows this one's libraries but not its product."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    install = ("pip", "install", "--offline", "--no-cache", "--no-deps", "--python", python, wheel)
    run(sys.executable, "-m", "uv", *install)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    # The checkout's compiled kernels spare a minute. Numba takes them if the sources' times match.
    compile_kernels()
    small_checkpoint()
    for source in (packages / "model").rglob("*.py"):
        original = ROOT / source.relative_to(packages)
        shutil.copystat(original, source)
        (cache := source.with_name("__pycache__")).mkdir(exist_ok=True)
        for compiled in original.parent.glob(f"__pycache__/{source.stem}.*.nb[ci]"):
            shutil.copy(compiled, cache)
    return folder / "bin" / "aston"


def test_the_wheel_holds_every_file_of_both_packages_and_no_other(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {
        path.relative_to(ROOT).as_posix()
        for package in ("model", "monitor")
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_demo_runs_in_a_users_folder_and_touches_nothing_of_theirs(aston, tmp_path):
    rows = [
        f"{number},{name},2024-03-{1 + number // 10:02} {8 + step:02}:00"
        for number in range(100)
        for step, name in enumerate(["Open", "[red]Fix", "Close"])
    ]
    with socket.create_server(("127.0.0.1", 0)) as their_broker:
        address = f"127.0.0.1:{their_broker.getsockname()[1]}"
        files = {
            "log.csv": "\n".join(["case,activity,timestamp", *rows]),
            "config.toml": f'kafka.brokers = "{address}"\ntraining.steps = 60',
            "model.py": "raise SystemExit('the wrong model')",
            "monitor.py": "raise SystemExit('the wrong monitor')",
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        env = ONE_THREAD | {"PYTHONPATH": "", "TMPDIR": str(tmp_path), "ASTON_KAFKA__TLS": "true"}
        arguments = ("demo", "log.csv", "--once", "--all-finished")
        shown = run(aston, *arguments, cwd=tmp_path, env=os.environ | env)
        their_broker.setblocking(False)
        with pytest.raises(BlockingIOError):
            their_broker.accept()
    assert "90 events, 90 predictions" in shown
    assert "→ [red]Fix → Close" in shown
    assert {path.name for path in tmp_path.iterdir()} == files.keys()
