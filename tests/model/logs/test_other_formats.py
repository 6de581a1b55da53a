"""Workbooks, Parquet and JSON lines."""

import io
import json
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa

from tests.logs import HEADER, parquet, workbook

MOMENT = datetime(2024, 3, 4, 9)
ROW = ("7", "A", "2024-03-04T09:00:00Z", "11")
SHEET = [HEADER, (7, "A", MOMENT, 11.0)]


def test_the_sheet_and_the_header_are_found(read):
    log = read(workbook(Notes=[["About"]], Data=[["Report"], [], *([None, *row] for row in SHEET)]))
    assert (log.facts["Sheet"], log.facts["Header"]) == ("Data", "row 3")
    assert read.rows(read.path.read_bytes()) == [ROW]


def test_of_two_sheets_of_events_the_user_chooses(read):
    data = workbook(March=SHEET, April=[HEADER, (8, "B", MOMENT)])
    assert "Set --sheet" in read.error(data)
    assert read.rows(data, sheet="April")[0][0] == "8"
    assert "'March', 'April'" in read.error(data, sheet="May")


def test_a_workbook_may_hold_day_and_time_apart(read):
    rows = [("Case", "Activity", "Date", "Time", "User"), (7, "A", date(2024, 3, 4), time(9), 11)]
    assert read.rows(workbook(Data=rows)) == [ROW]


def test_a_fault_in_a_workbook_names_its_row(read):
    assert "row 5: the timestamp" in read.error(workbook(Data=[["Title"], *SHEET, [], (8, "B")]))


def test_a_wider_second_header_hides_no_rows(read):
    assert "row 3: " in read.error(workbook(Data=[HEADER[:3], (1, "A", MOMENT), *SHEET]))


def test_a_zip_archive_is_to_be_unpacked(read):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("log.csv", "case,activity,time\n")
    assert "unpack" in read.error(data.getvalue())


def test_parquet_types(read):
    data = parquet(
        case_id=[7],
        activity=pa.array(["A"]).dictionary_encode(),
        timestamp=pa.array([MOMENT], pa.timestamp("ns", "Asia/Kolkata")),
        resource=[11.0],
        amount=[Decimal("1.234")],
        due=[date(2024, 4, 1)],
        tags=[["nested"]],
    )
    assert read.rows(data) == [ROW]
    assert read(data).traces[0].events[0].attributes == {"amount": 1.234, "due": "2024-04-01"}


def test_a_null_in_parquet_names_its_row(read):
    data = parquet(case_id=[1, 2], activity=["A", "B"], timestamp=[MOMENT, None])
    assert "row 2: the timestamp" in read.error(data)


def line(activity, day, **fields):
    message = {"case_id": 7, "activity": activity, "timestamp": f"2024-03-0{day}T09:00:00Z"}
    return json.dumps(message | fields) + "\n"


def test_end_marks_decide_and_an_id_may_be_used_again(read):
    traces = read(line("B", 2, end=True) + "\n" + line("A", 1) + line("C", 3)).traces
    found = [(t.case_id, [e.activity for e in t.events], t.finished) for t in traces]
    assert found == [("7", ["A", "B"], True), ("7", ["C"], False)]


def test_repeated_messages_are_left_out_with_a_notice(read):
    log = read(line("A", 1, event_id="e") * 3)
    assert len(log.traces[0].events) == 1
    assert "Left out 2 lines" in log.notices[0]


def test_a_fault_in_json_lines_is_named(read):
    assert "line 2 is no event message" in read.error(line("A", 1) + line("B", 2)[:-9])
    assert "ISO 8601, such as" in read.error(line("A", 1, timestamp=1710431100000))
    assert "JSON array" in read.error(f"[{line('A', 1)}]")
