import pytest

from model.errors import UserError
from model.evaluation.comparison.study import study


def folds(level, count=3):
    return {str(fold): level + 0.001 * (fold * level * 100 % 7) for fold in range(count)}


def pairs(found):
    return [duel.first + duel.second for duel in found.duels]


LEVELS = {"d": 0.21, "b": 0.62, "a": 0.83, "c": 0.44}


def test_the_best_three_meet_and_the_winner_also_meets_those_asked_for():
    grid = {
        name: {"x": folds(level), **{f"single-{log}": folds(level, 1) for log in range(5)}}
        for name, level in LEVELS.items()
    }
    found = study(grid, only=[], against=["d"], rope=0.01)
    assert pairs(found) == ["ab", "ac", "bc", "ad"]
    assert all(list(duel.differences) == ["x"] for duel in found.duels)
    assert "only one fold of single-0" in found.gaps[0]
    assert pairs(study(grid, only=["c", "d"], against=[], rope=0.01)) == ["cd"]


def test_gaps_are_reported_and_only_shared_folds_are_ranked():
    grid = {"a": {"x": {"0": 0.5, "1": 0.5, "2": 0.0}, "y": folds(0.1)}, "b": {"x": folds(0.4, 2)}}
    found = study(grid, [], [], 0.01)
    assert (found.ranked_logs, pairs(found)) == (["x"], ["ab"])
    assert found.gaps == [
        "Left out of the ranking: fold 2 of x (missing for b).",
        "Left out of the ranking: y (missing for b).",
    ]


@pytest.mark.parametrize(
    ("only", "message"),
    [([], "No log and fold has a score of every"), (["a"], "not 1"), (["z"], "are a, b")],
)
def test_a_comparison_that_cannot_be_made_says_why(only, message):
    with pytest.raises(UserError, match=message):
        study({"a": {"x": folds(0.5)}, "b": {"y": folds(0.5)}}, only, [], 0.01)
