import numpy as np
import pytest
from scipy import stats

from model.evaluation.comparison.hierarchical import Differences, Evidence, hierarchical_test

ROPE = 0.01


def logs_around(truths, noise):
    random = np.random.default_rng(0)
    return [Differences(truth + random.normal(0, noise, 5), 0.2) for truth in truths]


def test_a_clear_winner_is_found_and_so_is_the_one_log_where_it_loses():
    verdict = hierarchical_test(logs_around([*np.linspace(0.04, 0.08, 9), -0.05], 0.004), ROPE)
    assert verdict.overall.better > 0.95
    assert all(odds.better > 0.95 for odds in verdict.by_log[:-1])
    assert verdict.by_log[-1].worse > 0.95


@pytest.mark.parametrize("noise", [0, 0.003])
def test_approaches_that_differ_only_by_noise_are_equivalent(noise):
    assert hierarchical_test(logs_around([0] * 6, noise), ROPE).overall.equivalent > 0.95


def test_an_even_contest_is_undecided():
    verdict = hierarchical_test(logs_around([-0.1, -0.05, 0.05, 0.1], 0.004), ROPE)
    assert verdict.overall == pytest.approx((0.5, 0, 0.5), abs=0.06)


def test_one_log_gets_the_correlated_t_test():
    by_fold = [0.01, 0.03, 0.02, 0.0, 0.04]
    exact = stats.t(4, 0.02, np.sqrt(0.00025 * (1 / 5 + 0.2 / 0.8)))
    overall = hierarchical_test([Differences(by_fold, 0.2)], ROPE).overall
    assert (overall.better, overall.worse) == pytest.approx((exact.sf(ROPE), exact.cdf(-ROPE)))


@pytest.mark.parametrize("folds", [2, 5])
def test_the_integrals_equal_the_full_model_summed_on_a_grid(folds):
    by_fold = np.array([0.01, 0.03, 0.02, 0.0, 0.04][:folds])
    truths = np.linspace(-0.4, 0.4, 801)[:, None]
    deviations = np.geomspace(1e-4, 100, 300)
    correlations = 0.8 * np.eye(folds) + 0.2
    scaled = (by_fold - truths)[:, None, :] / deviations[:, None]
    densities = stats.multivariate_normal(cov=correlations).pdf(scaled) / deviations**folds
    likelihood = np.trapezoid(densities, deviations)
    priors = [(0.02, 0.004), (-0.02, 0.01), (0.05, 0.06)]
    # At the quantile 0 there is one degree of freedom.
    exact = np.array([likelihood @ stats.t(1, *prior).pdf(truths[:, 0]) for prior in priors])

    parameters = np.array([(mean, np.log(scale), 0) for mean, scale in priors])
    _, weights = Evidence.of([Differences(by_fold, 0.2)], ROPE).nodes(parameters, np.array(0.5))
    found = weights.sum(axis=(1, 2))
    assert found / found[0] == pytest.approx(exact / exact[0], rel=0.02)
