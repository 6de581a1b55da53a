import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import DamerauLevenshtein

from model.evaluation.prefixes import Alphabet, batches
from model.evaluation.scores import similarity
from model.evaluation.splits import Split
from model.evaluation.suffixes import tally_suffixes
from model.evaluation.tally import Tally
from tests.traces import trace

suffixes = st.text("ABC", max_size=7)


def figures(case, *predicted):
    """Of the predictions for the case's first prefixes."""
    alphabet, tally = Alphabet(with_lifecycle=False), Tally()
    (prefixes,) = batches(Split("0", [], [case]), alphabet, milestone=None)
    tally_suffixes(tally, prefixes[: len(predicted)], [*map(alphabet.spell, predicted)])
    return tally.scores().figures


def test_a_swap_is_two_edits_for_levenshtein_and_one_for_damerau():
    assert figures(trace("XABCD"), "BACD") == pytest.approx(
        {
            "similarity": 2 / 4,
            "similarity_damerau": 3 / 4,
            "similarity_with_end": 3 / 5,
            "next_accuracy": 0,
            "predicted_length": 4,
            "true_length": 4,
        }
    )


def test_the_whole_trace_is_a_prefix_and_empty_against_empty_is_perfect():
    found = figures(trace("AB"), "", "")
    assert found["similarity"] == found["next_accuracy"] == (0 + 1) / 2


def test_labels_are_compared_whole():
    assert similarity(["Check", "Pay"], ["Checks", "Pay"]) == 0.5
    assert figures(trace(["Open", "Check", "Pay"]), ["Checks", "Pay"])["similarity"] == 0.5


def test_an_unfinished_case_is_scored_only_on_next_activities_that_are_known():
    assert figures(trace("ABC", finished=False), "BCD", "D", "") == {"next_accuracy": 0.5}


@given(suffixes, suffixes)
def test_the_shortcuts_agree_with_the_definitions(predicted, actual):
    found = figures(trace("X" + actual), predicted)
    assert found["similarity"] == pytest.approx(similarity(predicted, actual))
    assert found["similarity_with_end"] == pytest.approx(similarity(predicted + "$", actual + "$"))
    assert found["similarity_damerau"] == pytest.approx(
        DamerauLevenshtein.normalized_similarity(predicted, actual)
    )


def test_swaps_count_once_in_very_long_suffixes_too():
    found = figures(trace("X" + "ABCD" * 200), "BACD" * 200)
    assert found["similarity_damerau"] == pytest.approx(3 / 4)
