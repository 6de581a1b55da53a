import numpy as np
import pytest
from scipy.stats import beta

from model.errors import UserError
from model.evaluation.comparison import sampling
from model.evaluation.comparison.ranking import rank


def test_two_approaches_have_the_beta_posterior_of_their_wins():
    winner, _ = rank(["a", "b"], np.array([[0.9, 0.1]] * 3 + [[0.4, 0.5]] * 7)).standings
    exact = beta(1 + 7, 1 + 3)
    assert winner.approach == "b"
    assert [winner.best, winner.low, winner.high] == pytest.approx(
        [exact.mean(), *exact.ppf([0.05, 0.95])], abs=0.015
    )
    assert winner.rank == pytest.approx(1 + exact.cdf(0.5), abs=0.02)


def test_it_recovers_the_weights_that_made_the_rankings():
    weights = {"a": 0.05, "b": 0.5, "c": 0.15, "d": 0.3}
    scores = np.log([*weights.values()]) + np.random.default_rng(0).gumbel(size=(400, 4))
    found = {one.approach: one.best for one in rank([*weights], scores).standings}
    assert [*found] == ["b", "d", "c", "a"]
    assert found == pytest.approx(weights, abs=0.04)


def test_a_tie_favours_neither():
    first, second, _ = rank("abc", np.array([[0.5, 0.5, 0.1]] * 6)).standings
    assert first.best == pytest.approx(second.best, abs=0.02)


def test_a_chain_that_has_not_converged_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(sampling, "ROUND", 20)
    monkeypatch.setattr(sampling, "MAX_ROUNDS", 2)
    with pytest.raises(UserError, match="did not converge"):
        rank("ab", np.array([[1.0, 0.0]]))
