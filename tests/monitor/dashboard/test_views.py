from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from monitor.dashboard.views.detail import aligned
from monitor.messages import encode
from tests.monitor.dashboard.boards import case, give, live_board, plain, process_map, rows
from tests.outputs import alert, at, prediction, predictions, rejection, report

PATHS = st.lists(st.sampled_from("ABC"), max_size=8)


@given(PATHS, PATHS)
def test_an_alignment_holds_both_paths_and_the_fewest_differences(predicted, actual):
    pairs = aligned(predicted, actual)
    assert [left for left, _ in pairs if left] == predicted
    assert [right for _, right in pairs if right] == actual
    assert sum(left != right for left, right in pairs) == Levenshtein.distance(predicted, actual)


def test_a_finished_case_sets_each_prediction_beside_what_followed():
    board = give(
        live_board(),
        prediction("x", 1, "A", "BD"),
        prediction("x", 2, "B", "CD"),
        prediction("x", 3, "C", "D"),
        prediction("x", 4, "D", closed=True),
    )
    view = case(board, "x")
    assert view["comparison"]["pairs"] == [["B", "B"], [None, "C"], ["D", "D"]]
    assert [entry["similarity"] for entry in view["timeline"]] == [0.6667, 1, 1, None]
    assert case(board, "x", at=3)["comparison"]["pairs"] == [["D", "D"]]


def test_a_late_events_prediction_is_compared_with_what_followed_its_whole_prefix():
    board = give(
        live_board(),
        prediction("x", 1, "A"),
        prediction("x", 2, "C", hour=2),
        prediction("x", 3, "B", "D", hour=1, flags=["late"]),
        prediction("x", 4, "D", closed=True),
    )
    assert case(board, "x", at=3)["comparison"]["pairs"] == [["D", "D"]]


def test_the_answer_about_a_long_case_is_small_and_can_be_paged():
    board = give(live_board(), *(prediction("x", n, path="BC" * 40) for n in range(1, 2001)))
    view = case(board, "x")
    assert len(encode(view)) < 60_000
    assert view["timeline"][-1]["number"] == view["trend"][-1]["position"] == 2000
    assert view["expected"]["steps"] == len(view["prediction"]["forecast"]["path"]) == 80
    assert [entry["number"] for entry in case(board, "x", until=3)["timeline"]] == [1, 2, 3]


def test_without_a_forecast_the_beam_gives_the_path_and_the_confidence():
    board = give(live_board(), prediction("x", forecast=None))
    expected = {"path": ["B", "C"], "steps": 2, "confidence": 0.625, "finish": None}
    assert rows(board)[0]["expected"] == expected


def test_the_map_counts_open_cases_and_the_work_to_come():
    board = live_board()
    give(board, *predictions("done", "ABC", closed=True), alert("y"))
    give(board, prediction("x", path="BC"), prediction("y"), prediction("y", 2, "B", "C"))
    view = process_map(board)
    assert [
        (each["label"], each["visits"], each["open"], each["alerting"], each["to_come"])
        for each in view["activities"]
    ] == [("A", 3, 1, 0, 0), ("B", 2, 1, 1, 0.75), ("C", 1, 0, 0, 1.5)]
    assert [tuple(route.values()) for route in view["routes"]] == [
        (None, "A", 3, 0),
        ("A", "B", 2, 0.75),
        ("B", "C", 1, 0.75),
        ("C", None, 1, 0),
    ]


def test_health_counts_each_message_once():
    messages = [
        *(prediction("x"), rejection(1), rejection(2, b"\xff" * 999, "too_large")),
        *(report("accuracy", 0), report("drift", 1), report("decision", 2, "v2")),
    ]
    view = plain(give(live_board(), *messages, *messages).health.view(900))
    assert sum(bar["predictions"] for bar in view["bars"]) == 1
    assert view["rejections"]["reasons"] == {"invalid_json": 1, "too_large": 1}
    assert [len(view[kind]) for kind in ("accuracy", "drift", "decision")] == [1, 1, 1]


def test_a_long_history_of_accuracy_is_thinned_but_keeps_both_ends():
    board = give(live_board(), *(report("accuracy", hour) for hour in range(3000)))
    times = [each["time"] for each in board.health.view(900)["accuracy"]]
    assert len(times) <= 600
    assert (times[0], times[-1]) == (at(0), at(2999))
