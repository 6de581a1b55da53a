from tests.commands import aston
from tests.logs import as_csv
from tests.traces import log


def shown(outcome):
    return [" ".join(line.split()) for line in outcome.stdout.splitlines()]


def test_it_shows_how_a_log_was_read_and_what_it_holds(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(as_csv(log("ABE", "ABE", "ACCE", "AB"), ";"))
    outcome = aston("inspect", path, env={"ASTON_CASES__END_ACTIVITIES": '["E"]'})
    assert set(shown(outcome)) >= {
        *("Separator semicolon", "Case column case_id", "Date format ISO 8601"),
        *("c0 A 2024-03-04T09:00:00Z", "Cases 4", "Events 12", "Activities 4", "Variants 3"),
        "Case length (events) mean 3, median 3, max 4",
        "Case duration (days) mean 0.083, median 0.083, max 0.12",
        *("Unfinished cases 1", "E 3 0", "B 0 1"),
    }
    assert outcome.stderr == "log.csv: 12 events in 4 cases, 1 unfinished.\n"


def test_options_reach_the_reader_and_text_stays_text(tmp_path):
    (path := tmp_path / "log.csv").write_text(
        "Ticket,Activity,Time,Sum\n1,[red]x\x1b[2J,01/02/2024 09:00,1.234\n"
    )
    assert "Set --case-column" in aston("inspect", path).stderr
    options = ("--case-column", "Ticket", "--date-format", "day-first", "--timezone", "Asia/Tokyo")
    outcome = aston("inspect", path, *options)
    assert r"1 [red]x\x1b[2J 2024-02-01T00:00:00Z" in shown(outcome)
    assert "Set --decimal" in outcome.stdout
    numeric = aston("inspect", path, *options, env={"ASTON_FEATURES__NUMERIC": '["Sum"]'})
    assert numeric.failed
    assert "line 2: '1.234' may be" in numeric.stderr


def test_what_is_no_file_is_refused(tmp_path):
    assert "No such file" in aston("inspect", tmp_path / "missing.xes").stderr
    assert "Is a directory" in aston("inspect", tmp_path).stderr
