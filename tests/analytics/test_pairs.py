from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
import pytest
from scipy import stats

from analytics.errors import AnalysisError
from analytics.mine import mine
from analytics.pairs import associate


@pytest.fixture(scope="module")
def patients():
    rng, n = np.random.default_rng(0), 200
    size = rng.lognormal(3, 0.5, n)
    stages = ["small", "medium", "large"]
    stage = np.array(stages)[np.digitize(size, [15, 30])]
    return pl.DataFrame(
        {
            "size": size,
            "marker": np.where(rng.random(n) < 0.2, np.nan, size + rng.normal(0, 8, n)),
            "age": pl.Series(rng.integers(30, 90, n)).scatter(range(8), None),
            "stage": pl.Series(stage).cast(pl.Enum(stages)),
            "ward": stage,
            "site": pl.Series(rng.choice(list("abcdef"), n)).cast(pl.Categorical),
            "died": rng.random(n) < 0.05,
        }
    )


def only(frame, x, y):
    (row,) = associate(frame, [x], [y]).to_dicts()
    return row


def test_a_pair_uses_its_complete_rows(patients):
    row = only(patients, "age", "marker")
    x, y = patients.select("age", "marker").fill_nan(None).drop_nulls().to_numpy().T
    assert (row["n"], row["measure"], row["strength"]) == (len(x), "mic", mine(x, y).mic)
    for name in ("mic", "mas", "mev", "mcn", "tic", "theta"):
        assert row[name] == getattr(mine(x, y), name)
    assert row["pearson"] == pytest.approx(stats.pearsonr(x, y).statistic)
    assert row["spearman"] == pytest.approx(stats.spearmanr(x, y).statistic)


def test_ordered_categories_keep_their_order(patients):
    row = only(patients, "stage", "size")
    assert row["spearman"] > 0.9
    assert row["pearson"] is None


def test_unordered_categories_have_their_own_measures(patients):
    row = only(patients, "ward", "age")
    groups = [part["age"].drop_nulls() for part in patients.partition_by("ward")]
    share = (stats.kruskal(*groups).statistic - 2) / (row["n"] - 3)
    assert (row["measure"], row["mic"]) == ("correlation_ratio", None)
    assert row["strength"] == pytest.approx(max(share, 0) ** 0.5)
    assert only(patients, "ward", "stage")["strength"] == pytest.approx(1)
    row = only(patients.with_columns(copy="site"), "site", "copy")
    assert (row["measure"], row["mic"], row["strength"]) == ("cramers_v", None, pytest.approx(1))
    assert only(patients, "site", "ward")["strength"] < 0.2


def test_choosing_pairs(patients):
    def pairs(**sets):
        return sorted(associate(patients["size", "age", "died"], **sets)["x", "y"].rows())

    assert pairs() == [("age", "died"), ("size", "age"), ("size", "died")]
    assert pairs(x=["died"]) == [("died", "age"), ("died", "size")]
    assert pairs(x=["age", "size"], y=["size", "age"]) == [("age", "size")]


def test_untestable_pairs_come_last_and_say_why(patients):
    frame = patients["size", "marker"].with_columns(
        same=1,
        empty=None,
        rare=pl.when(pl.int_range(200) < 5).then("size"),
        barcode=pl.int_range(200).cast(pl.String),
    )
    result = associate(frame, x=["size"])
    notes = dict(result["y", "note"].rows())
    assert result["p"].is_null().to_list() == [False, True, True, True, True]
    assert notes["marker"] is None
    assert "same is constant" in notes["same"]
    assert "too few" in notes["rare"]
    assert "too few" in notes["empty"]
    assert "too many categories" in notes["barcode"]
    assert associate(frame.clear())["q"].is_null().all()


def test_extreme_numbers_give_no_nan(patients):
    frame = patients.select("size", huge=pl.col("size") * 1e300, ratio=1 / (pl.col("age") // 40))
    numbers = associate(frame).select(pl.col(pl.Float64))
    assert not any(column.is_nan().any() for column in numbers)
    assert only(frame, "size", "huge")["pearson"] == pytest.approx(1)


def test_row_order_and_executor_change_nothing(patients):
    expected = associate(patients)
    assert associate(patients.sample(fraction=1, shuffle=True, seed=1)).equals(expected)
    with ThreadPoolExecutor(2) as threads:
        assert associate(patients, executor=threads).equals(expected)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as processes:
        assert associate(patients, executor=processes).equals(expected)
    assert not associate(patients, seed=1).equals(expected)


def test_q_is_benjamini_and_hochbergs(patients):
    result = associate(patients.with_columns(same=1)).drop_nulls("p")
    assert result["p"].is_sorted()
    np.testing.assert_allclose(result["q"], stats.false_discovery_control(result["p"]))


def test_strong_associations_stay_in_order():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    noisy = {f"noise {sd}": x + rng.normal(0, sd, len(x)) for sd in (0.1, 0.3, 1, 2, 4)}
    result = associate(pl.DataFrame({"x": x} | noisy), x=["x"])
    assert result["y"].to_list() == list(noisy)
    assert result["p"].tail(3).n_unique() == 3
    assert 0 < result["p"].min() < result["p"].max() < 1e-9


def test_progress_counts_pairs(patients):
    calls = []
    associate(patients, progress=lambda done, total: calls.append((done, total)))
    assert (calls[0], calls[-1]) == ((0, 21), (21, 21))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": ["Stag"]}, "no column 'Stag'; the nearest name is 'stage'"),
        ({"x": ["age"], "y": ["age"]}, "no pair"),
        ({"seed": -1}, "seed"),
        ({"rank": "best"}, "rank must be one of"),
        ({"weights": (1, 1)}, "four numbers"),
        ({"frame": pl.DataFrame({"a": range(99_999), "b": range(99_999)}), "alpha": 1}, "GB"),
        ({"frame": pl.DataFrame({f"v{i}": [1] for i in range(5000)})}, "more than the limit"),
        ({"frame": pl.DataFrame({"a": [1], "codes": [["C50"]]})}, "'codes' holds List"),
    ],
)
def test_unusable_input(patients, arguments, message):
    with pytest.raises(AnalysisError, match=message):
        associate(**{"frame": patients} | arguments)


def test_r2_and_what_a_line_misses():
    x = np.linspace(-1, 1, 200)
    frame = pl.DataFrame({"x": x, "line": 2 * x, "bowl": x**2})
    first, second = associate(frame, ["x"], rank="nonlinearity").to_dicts()
    assert (first["y"], first["mic_r2"]) == ("bowl", pytest.approx(1))
    assert (second["r2"], second["mic_r2"]) == (pytest.approx(1), pytest.approx(0, abs=1e-9))


def test_relevance_is_thetas_share_for_each_x(patients):
    frame = patients["size", "marker", "age", "died"]
    result = associate(frame, ["size", "age"], ["marker", "died"], rank="theta")
    assert result["theta"].is_sorted(descending=True)
    for own in result.partition_by("x"):
        np.testing.assert_allclose(own["relevance"], own["theta"] / own["theta"].sum())
    exact = associate(frame.with_columns(twice=2 * pl.col("size")), ["size"], rank="theta")
    assert exact["relevance"].to_list() == [1, 0, 0, 0]


def test_weights_are_exponents_in_proportion(patients):
    frame = patients["size", "marker"]
    (row,) = associate(frame, weights=(0.5, 0.25, 0.25, 0)).to_dicts()
    assert row["theta"] == pytest.approx(row["mic"] ** 2 * row["mev"] / row["mas"])
    assert associate(frame, weights=[0.25] * 4).equals(associate(frame))


def test_the_estimator_and_its_settings_reach_the_pairs(patients):
    grids = {"alpha": 0.7, "c": 5, "estimator": "mic_e"}
    for x, y in (("size", "marker"), ("marker", "size")):
        expected = mine(*patients[x, y].drop_nans().to_numpy().T, **grids)
        assert associate(patients, [x], [y], **grids)["tic"].item() == expected.tic


def test_distance_correlation_follows_its_definition(patients):
    def centred(values):
        d = np.abs(values[:, None] - values)
        return d - d.mean(axis=0) - d.mean(axis=1)[:, None] + d.mean()

    frame = patients["age", "marker", "died", "size"].cast(pl.Float64).fill_nan(None)
    for x, y, found in associate(frame, distance_correlation=True)["x", "y", "dcor"].rows():
        a, b = map(centred, frame[x, y].drop_nulls().to_numpy().T)
        assert found**2 == pytest.approx((a * b).mean() / ((a * a).mean() * (b * b).mean()) ** 0.5)
    assert "dcor" not in associate(frame)


def test_censored_times_take_the_log_rank_test():
    rng, n = np.random.default_rng(0), 300
    arm = rng.random(n) < 0.5
    time, end = rng.exponential(np.where(arm, 30, 15)).round(), rng.uniform(0, 40, n).round()
    frame = pl.DataFrame({"time": np.minimum(time, end), "arm": arm, "seen": time <= end})
    tested, own = associate(frame, ["time"], events={"time": frame["seen"]}).to_dicts()
    arms = (
        stats.CensoredData.right_censored(part["time"], ~part["seen"])
        for part in frame.partition_by("arm")
    )
    assert (tested["measure"], tested["mic"], tested["pearson"]) == ("log_rank", None, None)
    assert tested["p"] == pytest.approx(stats.logrank(*arms).pvalue)
    assert "its event" in own["note"]
    for seen, note in ((None, "name its event"), (pl.Series([False] * n), "too few events")):
        assert note in associate(frame, ["arm"], ["time"], events={"time": seen})["note"].item()


def test_a_long_job_says_so_before_it_starts(caplog):
    def stop(done, total):
        raise KeyboardInterrupt

    frame = pl.DataFrame(np.random.default_rng(0).random((20_000, 200)))
    with pytest.raises(KeyboardInterrupt):
        associate(frame, alpha=0.7, progress=stop)
    assert "19,900 pairs of 20,000 rows will take roughly" in caplog.text
    assert "hours" in caplog.text


def test_a_small_group_that_dies_early_is_tested():
    times = np.arange(300.0)
    frame = pl.DataFrame({"time": times, "spread": np.where(times < 12, "M1", "M0")})
    (pair,) = associate(frame, events={"time": pl.Series(times % 2 == 0)}).to_dicts()
    assert pair["measure"] == "log_rank" and pair["p"] < 1e-4
