import subprocess
import sys

from monitor.cli import COMMANDS

HEAVY = {"faust", "kafka", "matplotlib", "numba", "numpy", "pandas", "pydantic", "torch"}


def run(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_help_lists_every_command_without_loading_its_libraries():
    done = run("-X", "importtime", "-m", "monitor", "--help")
    assert set(COMMANDS) <= set(done.stdout.split())
    assert "typer" in done.stderr.split()
    assert HEAVY.isdisjoint(done.stderr.split())


def test_mistake_gives_one_line_and_no_traceback(tmp_path):
    done = run("-m", "monitor", "train", "absent\x1b.xes", cwd=tmp_path)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: ")
    assert "absent\\x1b.xes" in line
