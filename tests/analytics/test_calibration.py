"""Independent variables must give small p about as often as p says."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from analytics.contingency import hypergeometric
from analytics.pairs import associate
from analytics.permutation import TAIL_SCALE
from analytics.tails import against, log_gamma_tail, log_p_of_draws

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


@pytest.mark.parametrize("kind", ["continuous", "binary", "unordered"])
def test_share_of_false_alarms_with_censored_times(kind):
    rng, n = np.random.default_rng(1), 300
    time, end = rng.exponential(20, n).round(), rng.uniform(0, 25, n).round()
    frame = pl.DataFrame({f"v{i}": KINDS[kind](rng, n) for i in range(800)})
    frame = frame.with_columns(time=np.minimum(time, end))
    p = associate(frame, ["time"], events={"time": pl.Series(time <= end)})["p"].to_numpy()
    assert (p <= 0.05).mean() == pytest.approx(0.05, abs=0.025)


def p_of_table(table):
    x, y = (np.repeat(index.ravel(), np.ravel(table)) for index in np.indices(np.shape(table)))
    return associate(pl.DataFrame({"x": x, "y": y}))["p"].item()


def test_one_rare_coincidence_is_not_overrated():
    assert p_of_table([[6999, 0], [0, 1]]) == pytest.approx(1 / 7000)


@pytest.mark.parametrize("urn", [(5, 7, 9), (3, 4000, 900), (6000, 9000, 2000)])
def test_random_tables_have_hypergeometric_cells(urn):
    good, bad, taken = urn
    factorials = special.gammaln(np.arange(good + bad + 1) + 1)
    drawn = np.sort([hypergeometric(good, bad, taken, factorials) for _ in range(20_000)])
    values = np.unique(drawn)
    expected = stats.hypergeom.cdf(values, good + bad, good, taken)
    # Chance gives so large a gap less than once in a billion runs.
    np.testing.assert_allclose(
        drawn.searchsorted(values, "right") / len(drawn), expected, atol=0.025
    )


def test_a_sparse_table_has_its_exact_p():
    ones = np.arange(7)
    tables = [np.array([[k, 6 - k], [12 - k, 22 + k]]) for k in ones]
    g = np.array([stats.chi2_contingency(t, correction=False, lambda_=0).statistic for t in tables])
    exact = stats.hypergeom.pmf(ones, 40, 12, 6)[g >= g[4]].sum()
    assert p_of_table(tables[4]) == pytest.approx(exact, rel=0.2)


def test_the_tail_goes_on_beyond_the_draws():
    draws = np.sort(np.random.default_rng(0).gamma(3, TAIL_SCALE, 20_000))
    far = stats.gamma.isf(1e-10, 3, scale=TAIL_SCALE)
    assert log_p_of_draws(against(far, draws), TAIL_SCALE) == pytest.approx(
        math.log(1e-10), abs=0.7
    )


def test_the_log_tail_does_not_underflow():
    # With shape 2, the tail is (1 + x) exp(-x).
    for x in (5, 600, 5000):
        assert log_gamma_tail(2, x) == pytest.approx(math.log1p(x) - x)
