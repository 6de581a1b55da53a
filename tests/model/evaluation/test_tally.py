import numpy as np

from model.evaluation.tally import Curve


def test_curves_of_parts_add_up_to_the_curve_of_the_whole():
    bins, x, y = [0, 3, 1, 1], [1, 2, 3, 4], [5, 6, 7, 8]
    parts = Curve.of(bins[:2], x[:2], y[:2]) + Curve.of(bins[2:], x[2:], y[2:])
    assert parts == Curve.of(bins, x, y)


def test_thin_bins_are_pooled_with_their_neighbours_and_none_is_lost():
    lengths = [1, 1, 2, 4, 9]
    x, y = Curve.of(lengths, lengths, [1, 0, 1, 1, 1]).points(least=2)
    assert np.array([x, y]).tolist() == [[1, 5], [0.5, 1]]
