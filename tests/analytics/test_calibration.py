"""Independent variables must give small p about as often as p says."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

from analytics.contingency import log_p_of_table
from analytics.pairs import associate
from analytics.permutation import TAIL_SCALE
from analytics.tails import Null, log_gamma_tail

KINDS = {
    "continuous": lambda rng, n: rng.normal(size=n),
    "tied": lambda rng, n: rng.integers(0, 20, n),
    "gappy": lambda rng, n: np.where(rng.random(n) < rng.uniform(0, 0.5), np.nan, rng.random(n)),
    "binary": lambda rng, n: rng.random(n) < 0.3,
    "zero-inflated": lambda rng, n: rng.normal(size=n).clip(0),
    "unordered": lambda rng, n: rng.choice(list("abcd"), n, p=[0.6, 0.25, 0.1, 0.05]),
}


def independent_p(kind, n, columns):
    rng = np.random.default_rng(n)
    frame = pl.DataFrame({f"v{i}": KINDS[kind](rng, n) for i in range(columns)})
    return associate(frame)["p"].to_numpy()


@pytest.mark.parametrize("n", [250, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_share_of_false_alarms(kind, n):
    p = independent_p(kind, n, columns=45)
    for level in (0.01, 0.05, 0.2):
        error = math.sqrt(level * (1 - level) / len(p))
        assert (p <= level).mean() == pytest.approx(level, abs=3.5 * error)


def test_one_rare_coincidence_is_not_overrated():
    table = np.array([[6999, 0], [0, 1]])
    assert math.exp(log_p_of_table(table, np.random.default_rng(0))) == pytest.approx(1 / 7000)


def test_a_sparse_table_has_its_exact_p():
    ones = np.arange(7)
    tables = [np.array([[k, 6 - k], [12 - k, 22 + k]]) for k in ones]
    g = np.array([stats.chi2_contingency(t, correction=False, lambda_=0).statistic for t in tables])
    exact = stats.hypergeom.pmf(ones, 40, 12, 6)[g >= g[4]].sum()
    found = math.exp(log_p_of_table(tables[4], np.random.default_rng(0)))
    assert found == pytest.approx(exact, rel=0.2)


def test_the_tail_goes_on_beyond_the_draws():
    null = Null.of(np.random.default_rng(0).gamma(3, TAIL_SCALE, 20_000), TAIL_SCALE)
    far = stats.gamma.isf(1e-10, 3, scale=TAIL_SCALE)
    assert null.log_p(far) == pytest.approx(math.log(1e-10), abs=0.7)


def test_the_log_tail_does_not_underflow():
    # With shape 2, the tail is (1 + x) exp(-x).
    for x in (5, 600, 5000):
        assert log_gamma_tail(2, x) == pytest.approx(math.log1p(x) - x)
