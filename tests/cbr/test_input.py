"""The frames that are accepted, and what is said about those that are not."""

from dataclasses import asdict
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_equal

from cbr.casebase import CaseBase
from cbr.errors import CaseBaseError

FRAME = pl.DataFrame(
    {
        "age": [40, 50, 60],
        "grade": ["1", "2", None],
        "subtype": ["p", "q", "p"],
        "dx": [["a"], ["b"], []],
    }
)


def test_pandas_and_polars_agree(patients, edges):
    fitted = [
        CaseBase.fit(frame, "subtype", "dx", "ruled_out", links)
        for frame, links in [(patients, edges), (patients.to_pandas(), edges.to_pandas())]
    ]
    expected = asdict(fitted[0].nearest(patients[:30]))
    for cases in fitted:
        assert_equal(asdict(cases.nearest(patients[:30].to_pandas())), expected)
    assert_equal(asdict(fitted[1].nearest(patients[:30])), expected)


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"x": ["1", "2", "9", None]}, {"x": pl.Enum(["9", "5", "2", "1"])}),
        pl.DataFrame({"x": ["1", "2", "9", None]}, {"x": pl.Categorical}),
        pl.DataFrame({"x": [True, False, False, None]}),
        pd.DataFrame({"x": pd.Categorical([1, 2, 9, None])}, index=[7, 7, 3, 1]),
        pd.DataFrame({"x": pd.Categorical([1.0, 2.0, 9.0, None])}),
        pd.DataFrame({"x": pd.cut([1, 2, 9, np.nan], [0, 1, 2, 10])}),
        pd.DataFrame({0: pd.Series(["1", "2", "9", np.nan], dtype=object)}),
    ],
)
def test_nominal_types(frame):
    assert CaseBase.fit(frame).nearest(frame[:1]).ivdm.tolist() == [[0, 1, 1, 1]]


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"dx": [[1], [2], None]}),
        pl.DataFrame({"dx": [["1"], ["2"], None]}, {"dx": pl.List(pl.Categorical)}),
        pl.DataFrame({"dx": [["1"], ["2"], None]}, {"dx": pl.Array(pl.String, 1)}),
        pd.DataFrame({"dx": [["1"], ("2",), np.nan]}),
        pd.DataFrame({"dx": [{"1"}, {"2"}, set()]}),
    ],
)
def test_concept_types(frame):
    hits = CaseBase.fit(frame, concepts="dx").nearest(pl.DataFrame({"dx": [["1"]]}))
    assert hits.semantic.tolist() == [[0, 1, 1]]


def test_a_query_may_have_the_types_that_a_file_reader_guessed():
    cases = CaseBase.fit(FRAME, "subtype", "dx")
    exact = pl.DataFrame({"age": [50], "grade": ["2"], "dx": [[]]})
    guessed = pd.DataFrame({"id": [9], "dx": [np.nan], "grade": [2.0], "age": ["50"]})
    assert_equal(asdict(cases.nearest(guessed)), asdict(cases.nearest(exact)))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME.lazy(), {}, "not LazyFrame"),
        (FRAME[:0], {}, "no patients"),
        (FRAME, {}, "'dx' has type List: name it as concepts="),
        (FRAME, {"label": "stage"}, "no column 'stage'"),
        (FRAME, {"concepts": ["dx"]}, "name of one column"),
        (FRAME, {"concepts": "dx", "negated": "dx"}, "different columns"),
        (FRAME, {"concepts": "grade"}, "'grade' must hold lists of codes"),
        (FRAME, {"label": "dx"}, "'dx' must hold text or numbers"),
        (FRAME, {"concepts": "dx", "hierarchy": FRAME}, "hierarchy has no column 'child'"),
        (FRAME, {"ranges": "wide"}, "'robust' or 'paper'"),
        (FRAME, {"unknown": "zero"}, "'charged' or 'paper'"),
        (FRAME[:1], {"label": "subtype", "concepts": "dx"}, "'subtype' has one class"),
        (FRAME.select("subtype"), {"label": "subtype"}, "no attributes and no concepts"),
        (pl.DataFrame({"x": range(2001), "id": range(2001)}), {"label": "id"}, "2001 classes"),
        (pl.DataFrame({"born": [date(1950, 1, 1)]}), {}, "'born' has type Date"),
        (pl.DataFrame({"psa": [1, np.inf]}, strict=False), {}, "'psa' is infinite.* position 1"),
        (pd.DataFrame({"psa": [1, "<0.1"]}), {}, "'psa' mixes values"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), {}, "same name"),
    ],
)
def test_unusable_frames(frame, options, message):
    with pytest.raises(CaseBaseError, match=message):
        CaseBase.fit(frame, **options)


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (FRAME.drop("age"), {}, "query has no column 'age'"),
        (FRAME.with_columns(age=pl.lit("old")), {}, "'age' must hold numbers"),
        (FRAME[:0], {}, "group has no patients"),
        (FRAME, {"k": 0}, "at least 1"),
        (FRAME, {"k": 2.5}, "whole number"),
        (FRAME, {"lam": 1.5}, "from 0 to 1"),
        (FRAME, {"lam": np.nan}, "from 0 to 1"),
        (FRAME, {"candidates": [0, 1, 2]}, "3 booleans"),
        (FRAME, {"candidates": [True]}, "3 booleans"),
        (FRAME, {"candidates": pl.Series([True, None, False])}, "none null"),
    ],
)
def test_unusable_searches(query, options, message):
    with pytest.raises(CaseBaseError, match=message):
        CaseBase.fit(FRAME, "subtype", "dx").nearest_to_group(query, **options)
