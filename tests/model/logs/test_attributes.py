import pytest


def table(cells, name="x", day="2024-03-14"):
    return f"case;activity;timestamp;{name}\n" + "".join(f"1;A;{day};{cell}\n" for cell in cells)


def values(log):
    return [(event.attributes or {}).get("x") for event in log.traces[0].events]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1200.5", "7", ""], [1200.5, 7, None]),
        (["1.200,50 €", "1.234"], [1200.5, 1234]),
        (["$1,200.50", "(3)", "1.25E7", "1e-05"], [1200.5, -3, 12_500_000, 1e-5]),
        (["\uff11\uff12", "n/a", "#DIV/0!"], [12, None, None]),
        (["007", "7"], ["007", "7"]),
        (["12345678901234567890"], ["12345678901234567890"]),
        (["TRUE", "false"], [True, False]),
        (["20.03.2024", "01.04.2024"], ["2024-03-20", "2024-04-01"]),
        (["2024-03-20 10:00+01:00"], ["2024-03-20T09:00:00Z"]),
        (["1.2.10", "NA"], ["1.2.10", "NA"]),
    ],
)
def test_a_column_has_one_type(read, cells, expected):
    found = values(read(table(cells)))
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


def test_what_could_be_read_two_ways_stays_text_until_an_option_decides(read):
    for cell, option, value in (
        ("1.234", {"decimal": ","}, 1234),
        ("01/02/2024", {"date_format": "day-first"}, "2024-02-01"),
    ):
        log = read(table([cell]))
        assert values(log) == [cell]
        assert log.attributes[0].is_doubtful
        assert f"line 2: '{cell}'" in log.attributes[0].misfit
        assert values(read(table([cell]), **option)) == [value]


def test_dates_follow_the_order_of_the_timestamps(read):
    assert values(read(table(["01/02/2024"], day="03/14/2024"))) == ["2024-01-02"]


@pytest.mark.parametrize("name", ["case:x", "(case) x"])
def test_a_cases_attribute_rides_on_its_first_event(read, name):
    assert values(read(table(["", "5", "5"], name))) == [5, None, None]


def test_a_cases_attribute_that_changes_is_not_known_early(read):
    log = read(
        "case,activity,timestamp,case:x,case:team\n"
        "1,C,2024-03-06,P1,red\n1,B,2024-03-05,P3,red\n1,A,2024-03-04,,\n"
    )
    found = [event.attributes for event in log.traces[0].events]
    assert found == [{"team": "red"}, {"x": "P3"}, {"x": "P1"}]


@pytest.mark.parametrize(
    ("pattern", "due"), [("%d/%m/%Y %H:%M", "2024-02-01"), ("%m/%d/%Y %H:%M", "2024-01-02")]
)
def test_dates_follow_the_order_of_a_pattern(read, pattern, due):
    log = read(table(["01/02/2024"], day="03/04/2024 09:00"), date_format=pattern)
    assert values(log) == [due]
