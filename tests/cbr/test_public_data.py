"""Known figures on public data sets."""

import numpy as np
import polars as pl
import pytest

from cbr.casebase import CaseBase
from tests.cbr import naive
from tests.shared_data import shared


def test_iris_sepal_length():
    iris = pl.read_csv(shared("cases/uci/iris.csv")).select("sepallength", "class")
    slow = naive.Attribute(iris["sepallength"].to_list(), iris["class"].to_list(), continuous=True)
    assert slow.profile(5.0) == pytest.approx([0.7037, 0.2568, 0.0395], abs=5e-5)
    assert slow.profile(5.1) == pytest.approx([0.6533, 0.3048, 0.0420], abs=5e-5)

    hits = CaseBase.fit(iris, "class").nearest(
        pl.DataFrame({"sepallength": [5.0]}), 1, candidates=iris["sepallength"] == 5.1
    )
    assert hits.ivdm[0, 0] ** 2 == pytest.approx(0.0048447, abs=5e-8)


@pytest.mark.parametrize(("name", "least"), [("iris", 0.93), ("wine", 0.95), ("horse_colic", 0.77)])
def test_the_nearest_neighbour_predicts_the_class(name, least):
    frame = pl.read_csv(shared(f"cases/uci/{name}.csv"), infer_schema_length=None)
    folds = np.random.default_rng(0).permutation(frame.height) % 10
    correct = 0
    for fold in range(10):
        known, held_out = frame.filter(folds != fold), frame.filter(folds == fold)
        rows = CaseBase.fit(known, "class").nearest(held_out, 1).rows[:, 0]
        correct += (known["class"][rows] == held_out["class"]).sum()
    assert correct / frame.height >= least


def test_phenotypes_find_the_same_disease_in_another_paper():
    patients = pl.read_csv(shared("cases/phenopackets.csv.gz")).drop_nulls("asserted")
    patients = patients.with_columns(pl.col("asserted", "excluded").str.split(";"))
    terms = pl.read_csv(shared("ontologies/hpo.csv.gz"))
    edges = terms.select(child="id", parent=pl.col("parents").str.split(";")).explode("parent")
    cases = CaseBase.fit(
        patients.select("asserted", "excluded"), None, "asserted", "excluded", edges
    )
    queries = patients.filter(pl.col("pmid").n_unique().over("disease_id") > 1)
    correct = 0
    for (paper,), reported in queries.group_by("pmid"):
        rows = cases.nearest(reported, 1, candidates=patients["pmid"] != paper).rows[:, 0]
        correct += (patients["disease_id"][rows] == reported["disease_id"]).sum()
    assert correct / queries.height > 0.62
