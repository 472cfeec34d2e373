import gzip
import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.errors import AnalysisError
from analytics.mine import ESTIMATORS, mine
from tests.analytics import naive
from tests.shared_data import shared

STATISTICS = ("mic", "mas", "mev", "mcn", "tic")


def assert_same_as_naive(x, y, alpha, c, estimator):
    found, scores = mine(x, y, alpha, c, estimator), naive.matrix(x, y, alpha, c, estimator)
    assert np.concatenate(found.matrix) == pytest.approx(list(scores.values()), abs=1e-10)
    for name, expected in naive.statistics(scores).items():
        assert getattr(found, name) == pytest.approx(expected, abs=1e-10), name


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    points=st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=2, max_size=40),
    coarseness=st.sampled_from([1, 4, 16]),
    alpha=st.sampled_from([0.6, 0.8, 1.0, 9]),
    c=st.sampled_from([0.1, 1, 2.5, 15]),
    estimator=st.sampled_from(ESTIMATORS),
)
def test_agrees_with_the_naive_version(points, coarseness, alpha, c, estimator):
    x, y = [a for a, _ in points], [b // coarseness for _, b in points]
    assert_same_as_naive(x, y, alpha, c, estimator)


def test_agrees_with_the_naive_version_where_cuts_are_pruned():
    x, y = np.random.default_rng(0).random((2, 70)).tolist()
    assert_same_as_naive(x, y, 44, 2, "mic_approx")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_agrees_with_minepy(estimator):
    with gzip.open(shared("association/mine_reference.jsonl.gz")) as lines:
        cases = [json.loads(line) for line in lines]
    assert len(cases) == 150
    for case in cases:
        found = mine(case["x"], case["y"], case["alpha"], case["c"], estimator)
        expected = case[estimator]
        for name in STATISTICS:
            assert getattr(found, name) == pytest.approx(expected[name], abs=1e-9), case["id"]
        for row, expected_row in zip(found.matrix, expected["matrix"], strict=True):
            np.testing.assert_allclose(row, expected_row, rtol=0, atol=1e-9, err_msg=case["id"])


def test_agrees_with_the_authors_on_spellmans_genes():
    rows = pl.read_csv(shared("association/spellman.csv"), has_header=False, infer_schema=False)
    series = {name: [float(value) for value in values] for name, *values in rows.iter_rows()}
    results = pl.read_csv(shared("association/spellman_mine_results.csv"), infer_schema=False)
    assert len(results) == 4381
    # Their program prints five decimals, and its MEV is the 2 x 2 grid alone.
    for x, y, mic, _, mas, _, mcn, _ in results.iter_rows():
        found = mine(series[x], series[y])
        expected = (float(mic), float(mas), float(mcn))
        assert (found.mic, found.mas, found.mcn) == pytest.approx(expected, abs=2e-5), y


def test_theta():
    x = np.linspace(-1, 1, 200)
    assert mine(x, 3 * x).theta == math.inf
    assert mine(x, np.ones(200)).theta == 0
    found = mine(x, x**2)
    assert found.theta == found.mic * found.mev / (found.mas * found.mcn)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [1, math.nan, 3]}, "x has missing values"),
        ({"y": [1, None, 3]}, "y has missing values"),
        ({"y": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, "y has missing values"),
        ({"y": [1, 2]}, "x has 3 values and y has 2"),
        ({"x": [], "y": []}, "at least 2"),
        ({"x": ["a", "b", "c"]}, "sequence of numbers"),
        ({"x": [[1], [2, 3]]}, "sequence of numbers"),
        ({"x": [[1, 2, 3]]}, "one dimension"),
        ({"alpha": 2}, "alpha"),
        ({"c": 0}, "c must"),
        ({"estimator": "mic"}, "estimator"),
    ],
)
def test_unusable_input(arguments, message):
    with pytest.raises(AnalysisError, match=message):
        mine(**{"x": [1, 2, 3], "y": [1, 2, 3]} | arguments)
