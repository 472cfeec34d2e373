import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from analytics.mine import ESTIMATORS, mine


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10_000),
    n=st.sampled_from([12, 60, 400]),
    digits=st.sampled_from([0, 1, 9]),
    estimator=st.sampled_from(ESTIMATORS),
)
def test_the_winning_grid_holds_the_information_that_mic_claims(seed, n, digits, estimator):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    x, y = x.round(digits), (np.sin(3 * x) + rng.normal(0, 0.5, n)).round(digits)
    found = mine(x, y, estimator=estimator)
    grid = found.grid
    information = mutual_info_score(np.digitize(x, grid.x), np.digitize(y, grid.y))
    # A grid may use fewer columns than it is charged for.
    sides = np.arange(min(len(grid.x), len(grid.y)) + 1, max(len(grid.x), len(grid.y)) + 2)
    assert found.mic == 0 or np.isclose(information / np.log(sides), found.mic, atol=1e-9).any()


def test_the_grid_of_a_parabola():
    x = np.arange(100)
    grid = mine(x, (x - 49.5) ** 2).grid
    assert (grid.x, grid.y) == ([24.5, 74.5], [pytest.approx(625.25)])
    assert mine(x, np.zeros(100)).grid.x == []
