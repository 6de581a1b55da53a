from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st


def column(*cells):
    return "case;activity;timestamp\n" + "".join(f"{n};A;{c}\n" for n, c in enumerate(cells))


def times(read, *cells, **options):
    return [row[2] for row in read.rows(column(*cells), **options)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-14T15:45:00Z", "2024-03-14 16:45:00+01", "2024-03-14T10:45:00.000-0500"),
        *("2024-03-14 15:45:00 UTC", "2024-03-14 16:45:00.0000000 +01:00", "2024/03/14 15:45"),
        *("14/03/2024 15:45", "14.03.2024, 15:45 Uhr", "3/14/2024 3:45:00 PM", "3/14/24 15:45"),
        *("14-MAR-24 03.45.00.000000 PM", "March 14th, 2024 at 3:45 p.m.", "14. März 2024 15:45"),
        *("Thu Mar 14 15:45:00 UTC 2024", "Thu, 14 Mar 2024 16:45:00 +0100", "14MAR2024:15:45:00"),
        *("2024-03-14T16:45+01:00[Europe/Paris]", "20240314T154500Z", "20240314154500"),
        *("1710431100", "1710431100000", "1710431100.0", "45365.65625", "45365,65625"),
        *("2024年3月14日 15:45", "2024-03-14-15.45.00.000000", "14/Mar/2024:15:45:00 +0000"),
    ],
)
def test_spellings_of_one_moment(read, cell):
    assert times(read, cell) == ["2024-03-14T15:45:00Z"]


@given(
    st.lists(st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)), max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%Y.%m.%d", "%d %b %Y", "%A, %B %d, %Y", "%Y-%m-%d"]),
    st.sampled_from([" %H:%M:%S.%f", " %I:%M:%S.%f %p", "T%H:%M:%S,%f+00:00"]),
)
def test_one_day_past_the_twelfth_settles_the_whole_column(read, moments, day, clock):
    moments = [*moments, datetime(2024, 3, 14)]
    found = times(read, *(moment.strftime(day + clock) for moment in moments))
    assert found == [f"{moment.isoformat()}Z" for moment in moments]


def test_where_two_readings_fit_the_user_decides(read):
    cells = ("03/03/2024", "04/03/2024")
    error = read.error(column(*cells))
    assert "line 3" in error
    assert "--date-format to day-first (2024-03-04) or month-first (2024-04-03)" in error
    for chosen, day in (("day-first", "03-04"), ("month-first", "04-03"), ("%m/%d/%Y", "04-03")):
        assert times(read, *cells, date_format=chosen)[1] == f"2024-{day}T00:00:00Z"


@pytest.mark.parametrize(
    "cells",
    [
        ("14/03/2024", "03/15/2024"),
        ("2024-04-03 09:00:00", "14/03/2024 09:00"),  # what Excel makes of foreign dates
        ("2024-03-14", "2024-02-30"),
        ("14/03/2024 09:00", "14/03/2024 25:00"),
        ("1710431100", "1710431100000"),
        ("14/03/2024 09:00", "45:00.0"),
        ("14/03/2024", "########"),
    ],
)
def test_a_cell_that_breaks_the_format_is_named(read, cells):
    assert "line 3: in the timestamp" in read.error(column(*cells))


def test_the_zone_is_for_times_that_name_none(read):
    cells = ("2024-01-10 12:00", "2024-07-10 12:00", "2024-07-10 12:00Z")
    found = times(read, *cells, zone="Europe/Madrid")
    assert [time[11:16] for time in found] == ["11:00", "10:00", "12:00"]


def test_an_abbreviation_must_belong_to_the_zone(read):
    cells = ("2024-10-27 02:30 CEST", "2024-10-27 02:30 CET")
    assert [time[11:16] for time in times(read, *cells, zone="Europe/Berlin")] == ["00:30", "01:30"]
    assert "--timezone" in read.error(column(*cells))


def test_a_misspelt_format_is_refused(read):
    with pytest.raises(ValueError, match="day-first"):
        read(column("14/03/2024"), date_format="dayfirst")
