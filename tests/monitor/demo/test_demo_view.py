import io
import json
from datetime import UTC

import pytest
from rich.console import Console

from monitor.cli import demo_view
from monitor.demo.status import Status
from tests.shards import Rig, event


@pytest.fixture(scope="module")
def status():
    status = Status("Replaying", "http://127.0.0.1:1/", sent=20)
    answers = Rig().send(*(event(f"[red]case\x1b[2J{number}", "A", 0) for number in range(20)))
    for offset, message in enumerate(answers):
        source = {"source": {"partition": 0, "offset": offset}}
        status.take_prediction(json.dumps(message | source).encode())
    for similarity in [0.9] * 100 + [0.4] * 100 + [0.85] * 100:
        report = {"type": "accuracy", "model": "v1", "cases": 60, "similarity": similarity}
        status.take_report(json.dumps(report).encode())
    return status


@pytest.mark.parametrize(("width", "height"), [(80, 24), (50, 14)])
def test_the_panel_fits_the_terminal_and_shows_the_whole_curve(status, monkeypatch, width, height):
    options = {"force_terminal": True, "force_interactive": True, "color_system": None}
    screen = Console(file=io.StringIO(), width=width, height=height, markup=False, **options)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(demo_view, "console", lambda: screen)
    with demo_view.demo_view("a log", UTC) as show:
        show(status)
        shown = screen.file.getvalue()
    assert shown.count("\n") < height
    assert "http://127.0.0.1:1/" in shown
    assert "0.85" in shown
    assert "▇▁" in shown
    assert "▁▆" in shown
    assert "[red]case\\x1b[2J" in shown


def test_the_summary_tells_of_the_fall_and_the_recovery(status):
    assert demo_view.summary(status) == (
        "20 events, 20 predictions, 0 alerts.\n"
        "Accuracy was 0.90 at first, 0.40 at its lowest, and is 0.85 with v1."
    )
