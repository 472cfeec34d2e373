"""What the semantic distance means."""

import numpy as np
import polars as pl
import pytest

from cbr.casebase import CaseBase

TREE = [("ductal", "breast"), ("lobular", "breast"), ("breast", "cancer"), ("prostate", "cancer")]


def distances(patients, query, links=TREE):
    """Patients and the query are pairs: asserted codes, negated codes."""
    schema = {"dx": pl.List(pl.String), "ruled_out": pl.List(pl.String)}
    cases = CaseBase.fit(
        pl.DataFrame(patients, schema, orient="row"),
        concepts="dx",
        negated="ruled_out",
        hierarchy=pl.DataFrame(links, ["child", "parent"], orient="row"),
    )
    hits = cases.nearest(pl.DataFrame([query], schema, orient="row"), len(cases))
    return hits.semantic[0, np.argsort(hits.rows[0])].tolist()


def asserting(*codes):
    return [([code], []) for code in codes]


def test_closer_relatives_are_nearer():
    patients = asserting("ductal", "lobular", "prostate", "gout")
    same, sibling, cousin, stranger = distances(patients, (["ductal"], []))
    assert 0 == same < sibling < cousin < stranger == 1


def test_having_and_not_having_share_nothing():
    patients = [(["ductal"], []), ([], ["ductal"])]
    assert distances(patients, (["ductal"], [])) == [0, 1]
    assert distances(patients, ([], ["ductal"])) == [1, 0]


def test_a_rare_shared_concept_counts_for_more():
    found = distances(asserting("rare", "common", "common", "common"), (["rare", "common"], []))
    assert found[0] < found[1]


def test_a_concept_that_everyone_has_still_matches():
    assert distances(asserting("ductal", "ductal"), (["ductal"], [])) == [0, 0]


def test_patients_with_no_concepts_are_not_alike():
    assert distances([([], []), (None, None), ([""], []), (["gout"], [])], ([""], [])) == [1] * 4


def test_a_query_code_that_no_patient_has_is_placed_by_the_hierarchy():
    breast, prostate = distances(asserting("ductal", "prostate"), (["lobular"], []))
    assert breast < prostate < 1


def test_an_unknown_code_matches_nothing_even_if_it_starts_like_a_known_one():
    assert distances(asserting("prostate"), (["prostatectomy"], [])) == [1]
    assert 0 < distances(asserting("prostate"), (["prostate", "prostatectomy"], []))[0] < 1


def test_cycles_loops_and_repeats_are_harmless():
    cycle = [("a", "b"), ("b", "c"), ("c", "a"), ("a", "a"), ("a", "b")]
    # All nodes are equally rare, so the vectors are rotations of (1, 1/2, 1/8).
    found = distances(asserting("a", "b", "c"), (["a", "a"], []), cycle)
    assert found == pytest.approx([0, 37 / 81, 37 / 81])


def test_there_is_no_cap_on_concepts():
    codes = [f"C{n}" for n in range(70_000)]
    found = distances([(codes, []), (["C9999"], [])], (["C9999"], []))
    assert 0 == found[1] < found[0] < 1


@pytest.mark.parametrize(
    ("columns", "concepts", "lam"),
    [
        ({"age": [1, 2]}, None, 0),
        ({"age": [1, 2], "dx": [[], []]}, "dx", 0),
        ({"dx": [["a"], ["b"]]}, "dx", 1),
    ],
)
def test_lambda_gives_way_when_one_half_is_absent(columns, concepts, lam):
    frame = pl.DataFrame(columns)
    hits = CaseBase.fit(frame, concepts=concepts).nearest(frame, lam=0.3)
    assert hits.lam == lam
    assert hits.distance.tolist() == [[0, 1], [0, 1]]
