import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.dashboard.index import ranked
from tests.monitor.dashboard.boards import give, ids, live_board
from tests.outputs import alert, prediction, predictions
from tests.traces import HOUR, START


@given(st.lists(st.sampled_from([0, 1, 2, 3, np.inf])), st.integers(0, 12), st.integers(1, 12))
def test_a_page_is_a_slice_of_the_whole_stable_sort(keys, start, size):
    expected = sorted(range(len(keys)), key=keys.__getitem__)[start : start + size]
    assert ranked(np.array(keys, float), start, start + size).tolist() == expected


@pytest.fixture
def board():
    return give(
        live_board(),
        prediction("Case 10", activity="Wait", hours_left=1, resource="Zoë"),
        prediction("case 9", activity="Check", hour=1, hours_left=9),
        prediction("Case 100", 2, activity="approve", hour=2, forecast=None),
        prediction("Straße", activity="Check", hour=3, path="", hours_left=4),
        *predictions("done", "AB", closed=True),
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"sort": "case"}, ["case 9", "Case 10", "Case 100", "Straße"]),
        ({"sort": "case", "order": "desc", "offset": 1, "limit": 2}, ["Case 100", "Case 10"]),
        ({"sort": "activity"}, ["Case 100", "case 9", "Straße", "Case 10"]),
        ({"sort": "finish"}, ["Case 10", "Straße", "case 9", "Case 100"]),
        ({"sort": "finish", "order": "desc"}, ["case 9", "Straße", "Case 10", "Case 100"]),
        ({"sort": "confidence", "order": "desc", "limit": 1}, ["Straße"]),
        ({"sort": "events", "order": "desc", "limit": 1}, ["Case 100"]),
        ({"sort": "last_event", "offset": 3}, ["Straße"]),
        ({"offset": 10**30}, []),
        ({"q": " CASE 10", "sort": "case"}, ["Case 10", "Case 100"]),
        ({"q": "strasse"}, ["Straße"]),
        ({"q": "ZOË"}, ["Case 10"]),
        ({"q": "appr"}, ["Case 100"]),
        ({"q": ".*"}, []),
        ({"activity": "Check", "q": "9"}, ["case 9"]),
        ({"only": "late", "now": START + 3 * HOUR}, ["Case 10"]),
        ({"state": "finished"}, ["done"]),
    ],
)
def test_queries(board, query, expected):
    assert ids(board, **query) == expected


def test_attention_goes_to_the_most_alerts_then_the_newest_then_the_earliest_finish(board):
    give(board, alert("case 9", hour=1), alert("Straße", hour=2), alert("done"))
    assert ids(board) == ["Straße", "case 9", "Case 10", "Case 100"]
    give(board, alert("case 9", rule="Odd", hour=0))
    assert ids(board, only="alerting") == ["case 9", "Straße"]
    assert ids(board, rule="Odd") == ["case 9"]
    give(board, alert("case 9", "cleared", "Odd"), alert("case 9", "cleared"))
    assert ids(board, only="alerting") == ["Straße"]


def test_the_order_of_ids_holds_as_cases_come_and_the_index_grows():
    board = live_board()
    for numbers in (range(900, 0, -1), range(901, 3000)):
        give(board, *(prediction(f"c{number}") for number in numbers))
        assert ids(board, sort="case", offset=98, limit=3) == ["c99", "c100", "c101"]
