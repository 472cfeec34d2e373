import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PowerTransformer, StandardScaler

from analytics.errors import AnalysisError
from analytics.estimators import Preparer, Selector
from analytics.recipe import correlations
from tests.shared_data import shared


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(0), 300
    volume = rng.lognormal(3, 1, n)
    return pl.DataFrame(
        {
            "volume": volume,
            "area": volume ** (2 / 3) * rng.lognormal(0, 0.05, n),
            "marker": np.where(rng.random(n) < 0.1, np.nan, rng.gamma(2, size=n)),
            "noise": rng.uniform(1, 2, n),
        }
    )


@pytest.fixture(scope="module")
def outcome(frame):
    return (np.log(frame["volume"]) + frame["marker"].fill_nan(2) > 5).to_numpy()


@pytest.mark.parametrize(
    ("method", "steps"),
    [
        ("yeo-johnson", [StandardScaler(), PowerTransformer()]),
        ("box-cox", [PowerTransformer("box-cox")]),
        ("log", [FunctionTransformer(np.log), StandardScaler()]),
        ("none", [StandardScaler()]),
    ],
)
def test_new_rows_get_what_scikit_learn_fits_on_the_training_rows(frame, method, steps):
    train, new = frame[:200].to_numpy(), frame[200:].to_numpy()
    expected = make_pipeline(SimpleImputer(strategy="median"), *steps).fit(train).transform(new)
    found = Preparer(method, threshold=1).fit(train).transform(new)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_each_drop_has_its_reason(frame):
    table = frame.with_columns(same=1, empty=pl.lit(None, pl.Float64), ward=pl.lit("a"))
    preparer = Preparer().fit(table)
    (gone,) = preparer.dropped_.keys() & {"volume", "area"}
    (stays,) = {"volume", "area"} - {gone}
    assert preparer.dropped_[gone].endswith(f"with {stays}")
    assert (preparer.dropped_["same"], preparer.dropped_["empty"]) == ("constant", "no values")
    assert preparer.transform(table).columns == [stays, "marker", "noise", "ward"]
    assert list(preparer.get_feature_names_out()) == [stays, "marker", "noise", "ward"]


def test_the_profile_shows_what_the_transformation_did(frame):
    rows = {row["variable"]: row for row in Preparer("log").fit(frame).profile_.to_dicts()}
    assert rows["marker"]["missing"] == frame["marker"].is_nan().sum()
    assert rows["volume"]["skew"] > 2 > 0.3 > abs(rows["volume"]["skew_after"])
    assert rows["volume"]["outliers"] > 3 * rows["volume"]["outliers_after"]


def test_it_is_saved_as_plain_data(frame, tmp_path):
    preparer = Preparer({"volume": "log"}).fit(frame)
    preparer.save(path := tmp_path / "p.json")
    assert json.loads(path.read_text())["format"] == 1
    shuffled = frame[frame.columns[::-1]]
    assert Preparer.load(path).transform(shuffled).equals(preparer.transform(frame))
    path.write_text('{"format": 2}')
    with pytest.raises(AnalysisError, match="not a saved preparation"):
        Preparer.load(path)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"noise": pl.col("noise") - 1.5}, {"method": "log"}, "'noise' has 1.* yeo-johnson"),
        ({"noise": pl.col("noise") / 0}, {}, "infinite"),
        ({"noise": pl.lit("a")}, {"columns": ["noise"]}, "does not hold numbers"),
        ({}, {"method": "sqrt"}, "the transformations are"),
        ({}, {"threshold": 90}, "threshold"),
    ],
)
def test_unusable_input(frame, change, options, message):
    with pytest.raises(AnalysisError, match=message):
        Preparer(**options).fit(frame.with_columns(**change))


def test_the_selector_passes_over_what_is_redundant(frame, outcome):
    selector = Selector(k=2).fit(frame, outcome)
    assert "marker" in selector.selected_
    assert "noise" not in selector.selected_
    wider = Selector(k=4).fit(frame, outcome)
    ((gone, (kept, likeness)),) = wider.redundant_.items()
    assert ({gone, kept}, len(wider.selected_)) == ({"volume", "area"}, 3)
    assert likeness > 0.9


@pytest.mark.parametrize(
    "kind", [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.to_numpy]
)
def test_both_fit_into_a_pipeline(frame, outcome, kind):
    pipeline = make_pipeline(Selector(), Preparer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"selector__k": [1, 2]}, cv=3, error_score="raise")
    search.fit(kind(frame), outcome)
    assert search.best_params_ == {"selector__k": 2}
    assert search.best_score_ > 0.9
    assert len(search.best_estimator_[:-1].get_feature_names_out()) == 2


def test_pandas_keeps_its_index_and_other_columns(frame):
    table = frame.to_pandas().assign(ward=pd.Categorical(["a"] * 300)).set_axis(range(300, 0, -1))
    result = Preparer().fit_transform(table)
    assert result.index.equals(table.index)
    assert result["ward"].equals(table["ward"])
    assert result["marker"].std(ddof=0) == pytest.approx(1)


def test_the_stroke_data_gives_the_books_pairs():
    stroke = pl.read_csv(shared("association/stroke.csv")).filter(split="train")
    imaging = stroke[:, "CALCVol":"MaxStenosisByDiameter"]
    preparer = Preparer().fit(imaging)
    r, names = correlations(imaging, preparer.recipe_.predictors), imaging.columns
    assert {(names[i], names[j]) for i, j in np.argwhere(np.triu(np.abs(r), 1) > 0.9)} == {
        ("MATXVol", "WallVol"),
        ("MaxMATXArea", "MaxWallArea"),
        ("MaxStenosisByArea", "MaxStenosisByDiameter"),
    }
    assert len(preparer.dropped_) == 3
    assert round(r[names.index("CALCVol"), names.index("MaxCALCArea")], 2) == 0.87
    assert round(r[names.index("LRNCVol"), names.index("MaxLRNCArea")], 2) == 0.80
