import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import oncochart
from etl.draft.censoring import censored_times
from oncochart.cli.options import assignments
from tests.site import Site

N = 240


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    size = rng.lognormal(3, 0.6, N).round(1)
    time, end = rng.exponential(600 / size), rng.uniform(0, 60, N)
    return pl.DataFrame(
        {
            "patient_id": [f"{i:05}" for i in range(N)],
            "size": size,
            "volume": (size**3 * rng.lognormal(0, 0.1, N)).round(1),
            "<b>age</b>": rng.integers(30, 90, N),
            "ajcc": np.array(["Stage I", "Stage IIA", "Stage IV"])[np.digitize(size, [15, 30])],
            "fitness": np.array(["good", "fair", "bad"])[np.digitize(size, [15, 30])],
            "OS (months)": np.minimum(time, end).round(1),
            "OS status": np.where(time <= end, "1:DECEASED", "0:LIVING"),
            "change": rng.integers(-1, 1, N),
            "split": np.where(np.arange(N) < 200, "train", "test"),
        }
    )


@pytest.fixture
def desk(study, tmp_path):
    """A researcher with a file and no database."""
    study.write_csv(tmp_path / "study.csv")
    return Site(tmp_path, None)


def test_a_file_is_read_with_its_orders_and_its_censoring(desk):
    arguments = "associate", "--from", "study.csv", "-x", "SIZE", "--order", "fitness=Good,fair,bad"
    rows = {row["y"]: row for row in desk.json(*arguments)}
    assert "patient_id" not in rows
    assert rows["ajcc"]["spearman"] == rows["fitness"]["spearman"] > 0.9
    assert (rows["OS (months)"]["measure"], rows["OS (months)"]["mic"]) == ("log_rank", None)
    assert rows["OS (months)"]["q"] < 1e-4
    assert not desk.home.exists()


def test_a_file_and_both_kinds_of_frame_agree(desk, study):
    expected = oncochart.associate(desk.folder / "study.csv")["x", "y", "n", "measure", "mic"]
    for table in (study.drop("patient_id"), study.drop("patient_id").to_pandas()):
        assert set(oncochart.associate(table)[expected.columns].rows()) == set(expected.rows())


def test_pandas_ordered_categories_keep_their_order(study):
    fitness = pd.Categorical(study["fitness"], ["good", "fair", "bad"], ordered=True)
    table = pd.DataFrame({"size": study["size"], "fitness": fitness})
    assert oncochart.associate(table)["spearman"].item() > 0.9


@pytest.mark.parametrize(
    ("time", "event", "values", "expected"),
    [
        ("survival_days", "vital_status", ["Dead", "Alive"], [True, False]),
        ("PFS.time", "PFS", [0, 1], [False, True]),
        (
            "Relapse Free Status (Months)",
            "Relapse Free Status",
            ["Recurred", "Not Recurred"],
            [True, False],
        ),
        ("futime", "fustat", [1.0, 0.0], [True, False]),
        ("time", "status", [1, 2], None),
        ("os_months", "censored", [1, 0], None),
        ("dfs_months", "died", [1, 0], None),
    ],
)
def test_censored_times_are_found_and_their_events_are_not_guessed(time, event, values, expected):
    seen = censored_times(pl.DataFrame({time: [3, 5, 8, 13], event: values * 2}))[time]
    assert (seen if seen is None else seen.to_list()[:2]) == expected


@pytest.mark.parametrize("name", ["time", "survival rate", "age in years", "five year survival %"])
def test_other_numbers_are_not_taken_for_censored_times(name):
    assert censored_times(pl.DataFrame({name: [3, 5, 8, 13]})) == {}


def test_censoring_can_be_stated_or_denied(study):
    coded = pl.col("OS status").str.starts_with("1").cast(pl.Int8) + 1
    table = study.select("size", time="OS (months)", status=coded)

    def row(**censored):
        return oncochart.associate(table, "size", "time", censored=censored).row(0, named=True)

    assert "name its event" in row()["note"]
    assert row(time=("status", 2))["p"] == oncochart.associate(study, "size", "OS (months)")["p"][0]
    assert row(time=None)["measure"] == "mic"
    with pytest.raises(oncochart.InputError, match="which value"):
        row(time="status")


def test_selection_says_what_it_passed_over(desk):
    done = desk.cli(
        "associate", "--from", "study.csv", "-x", "OS (months)", "--select", "2", "--format", "json"
    )
    chosen = {row["y"] for row in json.loads(done.stdout)}
    assert len(chosen) == 2
    assert len(chosen & {"size", "volume", "ajcc", "fitness"}) == 1
    assert done.stderr.count("it is like") == 3


def test_the_report_is_one_private_page_with_text_as_text(desk, study):
    oncochart.associate(study, report=(path := desk.folder / "r.html"))
    page = path.read_text()
    assert path.stat().st_mode & 0o077 == 0
    assert "&lt;b&gt;age" in page
    assert "<b>age" not in page
    assert not re.search(r"<script|src=|href=|url\(", page)
    for part in ('class="marked"', 'class="grid', "MIC against r", "size prepared", "Kaplan-Meier"):
        assert part in page


def test_a_preparation_is_fitted_on_training_rows_and_applied_to_new_ones(desk, study):
    profile = desk.json(
        "prepare", "--from", "study.csv", "--train", "split=Train", "--keep", "change",
        "--save", "p.json", "--output", "all.csv", "--report", "p.html",
    )  # fmt: skip
    assert {row["n"] for row in profile} == {200}
    assert "Dropped" in (desk.folder / "p.html").read_text()
    everyone = pl.read_csv(desk.folder / "all.csv", schema_overrides={"patient_id": pl.String})
    untouched = ["patient_id", "ajcc", "OS (months)", "OS status", "change"]
    assert everyone[untouched].equals(study[untouched])
    assert everyone["<b>age</b>"][:200].mean() == pytest.approx(0, abs=1e-9)
    assert everyone.width == study.width - 1

    study[-1:].rename(str.upper).write_csv(desk.folder / "new.csv", separator=";")
    new = oncochart.prepare(desk.folder / "new.csv", apply=desk.folder / "p.json").table
    assert new.width == everyone.width
    assert new["<b>age</b>"].item() == everyone["<b>age</b>"][-1]


def test_new_rows_in_another_unit_are_converted(tmp_path):
    (tmp_path / "a.csv").write_text("id,size\n" + "".join(f"p{i},{i * i} mm\n" for i in range(9)))
    (tmp_path / "b.csv").write_text("id,size\nq,2.5 cm\n")
    fitted = oncochart.prepare(tmp_path / "a.csv", save=tmp_path / "p.json").table
    applied = oncochart.prepare(tmp_path / "b.csv", apply=tmp_path / "p.json").table
    assert applied["size"].item() == pytest.approx(fitted["size"][5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prepare", "--output", "study.csv"], "would be overwritten"),
        (["prepare", "--train", "split=nobody"], "No row has that value"),
        (["associate", "--select", "2"], "one target"),
        (["associate", "--order", "fitness=good,bad"], "lacks the values"),
    ],
)
def test_mistakes_are_named(desk, arguments, message):
    assert message in desk.cli(*arguments, "--from", "study.csv", status=2).stderr


def test_a_cohorts_survival_is_censored_and_its_variables_are_prepared(demo):
    cohort = '"Breast cancer"'
    pairs = demo.warehouse.associate(cohort=cohort, x=["survival"], y=["Stage", "age"])
    assert pairs["measure"].to_list() == ["log_rank"] * 2
    prepared = demo.warehouse.prepare(cohort=cohort, x=["Tumour size", "age"], keep=["survival"])
    assert prepared.table.columns == ["patient_num", "TUMOUR_SIZE", "age", "survival_days", "died"]
    assert len(prepared.table) == demo.warehouse.cohort(cohort).count
    assert prepared.table["TUMOUR_SIZE"].std(ddof=0) == pytest.approx(1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["10", "1 cm", "12"] * 4, "row 2, column 'size': no unit"),
        ([*map(str, range(30)), *["not done"] * 5], "row 32, column 'size': not a number"),
    ],
)
def test_numbers_are_not_guessed_at(tmp_path, cells, message):
    pl.DataFrame({"size": cells}).with_columns(arm=1).write_csv(tmp_path / "a.csv")
    with pytest.raises(oncochart.InputError, match=message):
        oncochart.prepare(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "order", [["0", "1+", "2+", "3+"], ["<40", "40-49", "50-59", ">=60"], ["G1", "G2", "G3"]]
)
def test_scores_and_bands_keep_their_order(order):
    frame = pl.DataFrame({"x": order * 10, "y": list(range(len(order))) * 10})
    assert oncochart.associate(frame)["spearman"].item() == pytest.approx(1)


@pytest.mark.parametrize(
    "sides", [("dose", "none,<=5,>=6"), ("age>=60", "yes"), ("a=b", "2"), ("<b>age</b>", ">=60")]
)
def test_an_options_name_and_value_may_hold_comparisons(sides):
    assert assignments(["=".join(sides)], "--order") == [sides]


def test_what_is_to_be_kept_is_not_prepared(study):
    with pytest.raises(oncochart.InputError, match="cannot be kept"):
        oncochart.prepare(study, "size", keep="size")
