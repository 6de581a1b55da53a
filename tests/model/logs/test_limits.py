"""Files made to exhaust the reader, or to make it look elsewhere."""

import gzip
import io
import os
import socket
import zipfile
from zoneinfo import ZoneInfo

import pytest

from model.errors import UserError
from model.logs import grid, source
from model.logs.reader import read_log
from model.logs.settings import LogSettings
from tests.logs import HEADER, as_csv, as_workbook, as_xes, parquet, workbook
from tests.traces import log, trace

XES = as_xes([trace("AB")]).decode().split("\n", 1)[1]


@pytest.mark.parametrize(
    ("start", "filler"),
    [(b"", b"\0"), (b"case,activity,time\n", b"\n"), (b"<log>", b"<!---->"), (b'{"a', b"a")],
)
def test_a_gzip_is_refused_long_before_its_end(read, start, filler):
    member = gzip.compress(filler * (10**7 // len(filler)))
    read.path.write_bytes(gzip.compress(start) + member * 20)
    with read.path.open("ab") as file:
        file.truncate(10_000 * len(member))  # reading this far would give another error
    with pytest.raises(UserError, match="expands to more than the limit"):
        read_log(read.path, LogSettings(), ZoneInfo("UTC"))


def test_a_gzip_cut_short_is_refused(read):
    for data in (as_csv(log("ABC", copies=50)), as_xes(log("ABC", copies=50))):
        assert "cut short" in read.error(gzip.compress(data)[:-20])


def test_a_file_past_the_size_limit_is_not_read(read):
    with read.path.open("wb") as file:
        file.truncate(source.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 4 GiB"):
        read_log(read.path, LogSettings(), ZoneInfo("UTC"))


def test_entities_are_not_expanded(read):
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    for value in ("&e10;", "&e0;"):
        text = f'<!DOCTYPE log [<!ENTITY e0 "x">{levels}]>' + XES.replace('"A"', f'"{value}"')
        assert "entit" in read.error(text).lower()


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("doctype", "inside"),
    [
        ('<!DOCTYPE log SYSTEM "{}">', ""),
        ('<!DOCTYPE log [<!ENTITY x SYSTEM "{}">]>', "&x;"),
        ('<!DOCTYPE log [<!ENTITY % x SYSTEM "{}"> %x;]>', ""),
    ],
)
def test_xml_opens_no_other_file_or_address(read, tmp_path, doctype, inside):
    os.mkfifo(pipe := tmp_path / "pipe")  # whoever opens it waits for ever
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (pipe.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/"):
            text = doctype.format(target) + XES.replace("<event>", f"<event>{inside}")
            assert "entities or refers to a DTD" in read.error(text)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_endless_nesting_is_refused(read):
    assert "depth" in read.error("<log><trace>" + '<string key="k" value="v">' * 10_000)


def rewritten(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        with zipfile.ZipFile(result := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
        return result.getvalue()


def test_a_zip_bomb_is_refused(read):
    bomb = rewritten(as_workbook([trace("AB")]), lambda xml: xml + b" " * (source.SMALL + 1))
    assert "expands to more than the limit" in read.error(bomb)


def test_a_stray_cell_in_the_far_corner_is_refused(read):
    corner = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    data = rewritten(workbook(Data=[HEADER]), lambda xml: xml.replace(b"</sheetData>", corner))
    assert "stray value" in read.error(data)


def test_too_many_columns_or_rows_are_refused(read, monkeypatch):
    names = [f"x{number}" for number in range(grid.MAX_COLUMNS)]
    assert "2,000 columns" in read.error(",".join([*HEADER, *names]) + "\n")
    keys = "".join(f'<int key="{name}" value="1"/>' for name in names)
    assert "2,000 columns" in read.error(XES.replace("<event>", "<event>" + keys))
    monkeypatch.setattr(grid, "MAX_ROWS", 2)
    for data in (as_csv([trace("ABC")]), as_xes([trace("ABC")]), parquet(case_id=[1, 2, 3])):
        assert "limit of 2 rows" in read.error(data)
