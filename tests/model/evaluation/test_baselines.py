from collections import Counter
from random import Random

import pytest

from model.evaluation.baselines import CountingBaseline, MedianBaseline, medoid
from model.evaluation.scores import similarity


def test_it_predicts_the_medoid_rather_than_the_commonest_suffix():
    traces = ["AZ"] * 3 + ["ABCD"] * 2 + ["ABCE"] * 2 + ["ABFD"] * 2
    assert CountingBaseline(traces).predict("A") == "BCD"


@pytest.mark.parametrize(("examples", "expected"), [(10, "X"), (9, "Y")])
def test_three_activities_of_context_need_ten_examples(examples, expected):
    baseline = CountingBaseline(["ABCX"] * examples + ["DBCY"] * 20 + ["CZ"] * 50)
    assert baseline.predict("QABC") == expected
    assert baseline.predict("QQC") == "Z"


def test_an_activity_never_seen_gets_the_medoid_of_all_suffixes():
    assert CountingBaseline(["ABZ", "CBZ", "DZ", "EZ", "FZ"]).predict("Q") in ("", "Z")
    assert CountingBaseline([]).predict("Q") == ""


def test_thinning_out_the_candidates_finds_the_exact_medoid_or_one_as_good():
    random = Random(0)
    suffixes = Counter("".join(random.choices("AABC", k=random.randint(2, 12))) for _ in range(600))

    def closeness(candidate):
        return sum(similarity(candidate, other) for other in suffixes.elements()) / 600

    assert closeness(medoid(suffixes)) == pytest.approx(max(map(closeness, suffixes)), abs=0.001)


def test_the_median_goes_by_activity_and_falls_back_on_all():
    medians = MedianBaseline([("A", 1), ("A", 2), ("A", 90), ("B", 7), ("B", 7)])
    assert [medians.predict(activity) for activity in "ABC"] == [2, 7, 7]
