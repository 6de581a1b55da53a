import unicodedata

import pytest

from model.logs.grid import CHUNK_ROWS

HEAD = "case_id,activity,timestamp,resource\n"
BODY = (
    "007,Prüfung,2024-03-04 09:00,Zoë\n007,Pay €5,2024-03-14 10:30,\n7,Close,2024-03-05 08:00,NA\n"
)
CLEAN = HEAD + BODY
ROWS = [
    ("007", "Prüfung", "2024-03-04T09:00:00Z", "Zoë"),
    ("007", "Pay €5", "2024-03-14T10:30:00Z", None),
    ("7", "Close", "2024-03-05T08:00:00Z", "NA"),
]
SAVED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": 'Export, "all" teams\nMade 2024-04-01,,,\n\n' + CLEAN,
    "empty rows": HEAD + "\n,,,\n  \n" + BODY + ",,,\n",
    "joined files": (HEAD + BODY.replace("7,Close", "\ufeff" + HEAD + "7,Close")),
    "padded": CLEAN.replace(",", " , "),
    "hard spaces": CLEAN.replace("Pay ", "Pay\xa0"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "trailing separators": HEAD + BODY.replace("\n", ",\n"),
    "short row": CLEAN.replace("10:30,", "10:30"),
    "no last line end": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "row numbers": "".join(f"{n or ''},{line}" for n, line in enumerate(CLEAN.splitlines(True))),
    "guarded ids": CLEAN.replace("007", '="007"'),
    "xes names": "case:concept:name,concept:name,time:timestamp,org:resource\n" + BODY,
    "disco": "Case ID,Activity,Complete Timestamp,Resource\n" + BODY,
    "celonis": "_CASE_KEY,ACTIVITY_EN,EVENTTIME,USER_NAME\n" + BODY,
    "flattened xes": "case concept:name,event concept:name,event time:timestamp,User\n" + BODY,
    "day and time apart": "Case,Task,Date,Start Time,User\n"
    + BODY.replace(" 0", ",0").replace(" 1", ",1"),
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(read, way):
    assert read.rows(SAVED[way]) == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (HEAD, "no events"),
        (CLEAN + "8,Pay, late,2024-03-05,Al\n", "line 5 has 5 cells"),
        (HEAD + "8,Pay, late,2024-03-05,\n" + BODY, "line 2 has 5 cells"),
        (HEAD + '8,"Pay,2024-03-05,Al\n' + BODY, "line 2 has a quote"),
        (CLEAN + "8,Pay,2024-03-0", "line 5 has 3 of 4 cells"),
        (CLEAN + '8,"two\nlines",2024-03-05,\n9,Pay,,\n', "line 7: the timestamp"),
        (CLEAN + "Total,,,3\n", "line 5: the activity ('activity') is empty, beside 'Total', '3'"),
        (CLEAN + "1.23457E+15,Pay,2024-03-05,\n", "a spreadsheet has rounded"),
        (CLEAN + "8,Pay,1900-01-01,\n", "placeholder"),
        (CLEAN + "8," + "x" * 1001 + ",2024-03-05,\n", "more than 1,000 characters"),
        (CLEAN.replace("case_id", "Ref"), "'Ref', 'activity', 'timestamp', 'resource'. Set --case"),
        (CLEAN.replace("resource", "Case ID").replace("case_id", "CaseId"), "could each be"),
        (bytes(range(256)) * 4, "no known format"),
        ("<html><table></table></html>", "not XES"),
    ],
)
def test_a_fault_is_named(read, content, cause):
    assert cause in read.error(content)


def test_lines_are_counted_far_into_a_file(read):
    filler = "1,A,2024-03-04,\n" * (2 * CHUNK_ROWS)
    assert f"line {2 * CHUNK_ROWS + 3}: " in read.error(HEAD + "\n" + filler + "2,A,soon,\n")
    assert len(read.rows(HEAD + filler + ",,,\n" + HEAD + filler)) == 4 * CHUNK_ROWS


def test_options_name_the_columns(read):
    text = "Ticket,Status,Changed,Agent\n" + BODY
    names = {"case_column": "ticket", "activity_column": "Status", "timestamp_column": "Changed"}
    assert read.rows(text, **names, resource_column="Agent") == ROWS
    assert {row[3] for row in read.rows(CLEAN, resource_column="")} == {None}
    assert "no column 'Who'" in read.error(CLEAN, resource_column="Who")


def test_of_two_times_the_completion_counts(read):
    text = "Case ID,Activity,Start Timestamp,Complete Timestamp\n1,A,2024-03-04,2024-03-05\n"
    assert read.rows(text)[0][2] == "2024-03-05T00:00:00Z"


def test_a_code_page_is_mentioned_and_can_be_set(read):
    polish = (HEAD + "1,Zgłoszenie,2024-03-04,Paweł\n").encode("cp1250")
    assert "--encoding" in read(polish).notices[0]
    assert read.rows(polish, encoding="cp1250")[0][1::2] == ("Zgłoszenie", "Paweł")
    assert not read(CLEAN).notices
    assert "line 2 is not text in utf-8" in read.error(polish, encoding="utf-8")
    assert "not text in utf-16" in read.error(polish + b"\n" * (len(polish) % 2), encoding="utf-16")
    assert "names no encoding" in read.error(polish, encoding="polish")


def test_the_first_accent_may_come_late(read):
    text = HEAD + "1,A,2024-03-04,\n" * 15_000 + "2,Décision,2024-03-04,\n"
    assert read.rows(text.encode("cp1252"))[-1][1] == "Décision"


def test_ids_lose_the_point_that_pandas_gave_a_whole_column(read):
    rows = read.rows(HEAD + "1.0,A,2024-03-04,11.0\n1.1,A,2024-03-04,\n")
    assert [row[::3] for row in rows] == [("1.0", "11"), ("1.1", None)]


def test_event_ids_count_only_if_they_tell_a_cases_events_apart(read):
    text = "case,activity,time,event id\n1,A,2024-03-04,e1\n1,B,2024-03-05,{}\n"
    assert [e.event_id for e in read(text.format("e2")).traces[0].events] == ["e1", "e2"]
    assert [e.event_id for e in read(text.format("e1")).traces[0].events] == [None, None]


@pytest.mark.parametrize(
    ("names", "late", "early", "options"),
    [
        ("Date;Time", "14.03.2024;15.00.00", "14.03.2024;9.05.00", {}),
        ("Date;Time", "20240314;150000", "20240314;90500", {}),
        ("Date;Time", "14.03.24;15:00", "14.03.24;09:05", {"date_format": "day-first"}),
        ("Date;Time", "20240314;1500", "20240314;0905", {}),
        ("Date;Time", "3/14/2024;3 PM", "3/14/2024;9:05 AM", {}),
        ("Event Date;Time", "2024-03-14;15:00", "2024-03-14;09:05", {}),
        ("Date;Event Time", "20240314;150000", "20240314;090500", {}),
        ("Date;Time", "2024-03-14 00:00:00.000;15:00", "2024-03-14T00:00:00;09:05", {}),
        ("Date;Time", "2024-03-14T00:00+01:00;16:00", "2024-03-14T00:00+01:00;10:05", {}),
        ("Date;Time", "140324;1500", "140324;0905", {"date_format": "%d%m%y %H%M"}),
        (
            "Date Updated;Time Updated",
            "2024-03-14;15:00",
            "2024-03-14;09:05",
            {"timestamp_column": "Date Updated"},
        ),
    ],
)
def test_a_column_of_days_is_joined_with_its_times(read, names, late, early, options):
    rows = read.rows(f"case;activity;{names}\n1;B;{late}\n1;A;{early}\n", **options)
    assert [row[1:3] for row in rows] == [
        ("A", "2024-03-14T09:05:00Z"),
        ("B", "2024-03-14T15:00:00Z"),
    ]


def test_a_column_of_times_is_ignored_only_beside_whole_timestamps(read):
    text = "case,activity,Date,Time\n1,A,{},noon\n"
    assert "line 2: in 'Time', 'noon' is not a time of day" in read.error(text.format("2024-03-14"))
    assert read.rows(text.format("2024-03-14 12:00"))[0][2] == "2024-03-14T12:00:00Z"
    assert "has no date" in read.error("case,activity,Time,Due Date\n1,A,09:00,2024-03-14\n")


def test_no_row_above_a_header_is_dropped_silently(read):
    first = "1,A,2024-03-04\n1,B,2024-03-05\n"
    assert "line 4 has 4 cells" in read.error("case,activity,timestamp\n" + first + CLEAN)
    assert read(first + CLEAN).notices == [
        "The header is line 3. What stands above it was passed over."
    ]
