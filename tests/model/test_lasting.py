import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.lasting import KNOTS, Lasting

seconds = st.floats(0, 1e9)
lastings = st.lists(seconds, min_size=19, max_size=19).map(lambda q: Lasting([0, *sorted(q)], 60))
EVEN = Lasting([100 * level for level in KNOTS], unit=1e9)  # all times up to 100 s alike


def test_time_gone_by_raises_the_chance_of_passing_a_deadline():
    assert EVEN.chance_after(0, 80) == pytest.approx(0.2)
    assert EVEN.chance_after(60, 80) == pytest.approx(0.5)
    assert EVEN.chance_after(81, 80) == 1
    assert EVEN.quantile_after(60, 0.5) == pytest.approx(80)


@given(lastings, seconds, seconds, seconds)
def test_a_later_deadline_is_never_riskier(lasting, elapsed, deadline, more):
    sooner, later = (lasting.chance_after(elapsed, time) for time in (deadline, deadline + more))
    assert 0 <= later <= sooner + 1e-9 <= 1 + 2e-9


@given(lastings, seconds)
def test_quantiles_stay_in_order_and_in_the_future(lasting, elapsed):
    low, middle, high = (lasting.quantile_after(elapsed, level) for level in (0.1, 0.5, 0.9))
    assert elapsed <= low <= middle <= high
