import csv
import json
import signal
import subprocess
import sys
from functools import partial

import pytest

from model.event_message import event_message
from model.events import format_time
from tests.commands import aston
from tests.models import VARIANTS
from tests.processes import wait_until
from tests.traces import HOUR, START, log, trace

TRACES = log(*VARIANTS, copies=10)
QUICK = ("--steps", 20, "--jobs", 1)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_log(path, traces=TRACES):
    rows = [(one.case_id, e.activity, format_time(e.time)) for one in traces for e in one.events]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("case_id", "activity", "timestamp"), *rows])
    return path


def evaluate(folder, *arguments):
    outcome = aston("evaluate", *arguments, *QUICK)
    assert not outcome.failed, outcome.stderr
    with (folder / "evaluation/scores.csv").open(newline="") as file:
        return outcome, list(csv.DictReader(file))


def test_the_default_is_a_backtest_of_every_strategy_and_of_the_deadline_rules(tmp_path):
    (tmp_path / "config.toml").write_text(
        '[[alerts.rules]]\nname = "<b>Late</b>"\nkind = "deadline"\nwithin = "3.5h"\n'
    )
    outcome, rows = evaluate(tmp_path, write_log(tmp_path / "=loans.csv"))

    strategies = "consensus", "beam_normalized", "beam", "random", "argmax"
    assert [row["approach"] for row in rows] == [*(f"monitor_{s}" for s in strategies), "counting"]
    assert {(row["log"], row["fold"]) for row in rows} == {("'=loans", "backtest")}
    assert all(rows[0].values())
    assert f"{float(rows[0]['similarity']):.3f}" in outcome.stdout
    assert "<b>Late</b>  forecast" in outcome.stdout
    report = (tmp_path / "evaluation/report.html").read_text()
    assert "&lt;b&gt;Late&lt;/b&gt;" in report
    assert report.count('src="data:image/svg+xml') == report.count("src=") == 6


def test_a_folder_of_folds_runs_fold_by_fold_and_its_scores_feed_compare(tmp_path):
    (tmp_path / "folds").mkdir()
    roles = "test,train,train", "train,test,validation", "train,train,test"
    lines = [f"{one.case_id},{roles[number % 3]}" for number, one in enumerate(TRACES)]
    for name in "a", "b":
        write_log(tmp_path / f"{name}.csv")
        header = "case_id,fold_0,fold_1,fold_2"
        (tmp_path / f"folds/{name}.csv").write_text("\n".join([header, *lines]))
    choice = ("--folds", "folds", "--fold", 2, "--fold", 0, "--strategy", "argmax")
    _, rows = evaluate(tmp_path, "a.csv", "b.csv", *choice, "--name", "mine")
    assert [row["log"] + row["fold"] for row in rows[::2]] == ["a0", "b0", "a2", "b2"]

    theirs = "approach,log,fold,similarity\n<i>$x$,a,0,0.1\n<i>$x$,a,1,0.2\n<i>$x$,a,2,0.11\n"
    (tmp_path / "theirs.csv").write_text(theirs)
    compared = aston("compare", "evaluation/scores.csv", "theirs.csv")
    assert "mine_argmax against <i>$x$" in compared.stdout
    assert "Left out of the ranking: b (missing for <i>$x$)." in compared.stdout
    assert "<i>$" not in (tmp_path / "comparison.html").read_text()


def test_unfinished_cases_are_not_scored_as_whole_unless_all_are_declared_finished(tmp_path):
    running = [trace("AB", f"open{number}", START + 73 * HOUR) for number in range(5)]
    path = write_log(tmp_path / "loans.csv", TRACES + running)
    whole = sum(len(one.events) for one in TRACES)
    for flags, prefixes in ((), whole), (("--all-finished",), whole + 10):
        outcome, rows = evaluate(tmp_path, path, "--folds", 2, "--strategy", "beam", *flags)
        assert sum(int(row["prefixes"]) for row in rows[::2]) == prefixes
        assert ("Unfinished test cases: 5." in outcome.stdout) == (not flags)


def test_a_backtest_trusts_the_end_marks_of_event_messages(tmp_path):
    """Case c0 is never marked, though it stops as every other does."""
    messages = [
        event_message(one.case_id, event, end=event is one.events[-1] and one.case_id != "c0")
        for one in TRACES
        for event in one.events
    ]
    (tmp_path / "loans.jsonl").write_text("\n".join(map(json.dumps, messages)))
    cutoff = format_time(START + 3 * HOUR + HOUR // 2)
    evaluate(tmp_path, "loans.jsonl", "--cutoff", cutoff, "--strategy", "argmax")
    description = next(tmp_path.glob("evaluation/cache/checkpoints/*/model.json"))
    extent = json.loads(description.read_text())["extent"]
    assert (extent["cases"], extent["unfinished"]) == (4, 4)


def test_ctrl_c_stops_a_training_that_would_take_days(tmp_path):
    write_log(tmp_path / "loans.csv")
    options = ["loans.csv", "--steps", "100000000", "--jobs", "2"]
    command = [sys.executable, "-P", "-m", "monitor", "evaluate", *options]
    # A shell's background jobs ignore SIGINT, and hand that on.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            wait_until(lambda: any(tmp_path.glob("evaluation/cache/scores/*.json")), "the baseline")
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]  # returns once the children have closed the pipe too
    assert process.returncode != 0
    assert "The same command resumes" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fold", 0], "--folds, which is not given"),
        (["--folds", 2, "--fold", 2], "no fold 2. Its folds are 0, 1"),
        (["--folds", "nowhere"], "neither a number, a file nor a folder"),
        (["--folds", 2, "--cutoff", "2024-01-01"], "belongs to the backtest"),
        (["--keep-validation"], "needs a fold file"),
        (["--cutoff", "1/2/2024"], "not a date such as"),
        (["--cutoff", "2030-01-01"], "loans.csv: No event comes after"),
        (["--strategy", "best"], "'best' is none of"),
        (["old/loans.xes"], "would both be called loans"),
    ],
)
def test_mistakes_are_explained(tmp_path, arguments, message):
    outcome = aston("evaluate", write_log(tmp_path / "loans.csv"), *arguments)
    assert outcome.failed
    assert message in outcome.stderr
