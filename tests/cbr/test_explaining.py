"""What a hit says of itself, and what is reported about codes."""

import polars as pl
import pytest

from cbr.casebase import CaseBase
from cbr.explain import Concept

EDGES = pl.DataFrame(
    [("ductal", "breast"), ("lobular", "breast"), ("axilla", "nodes"), ("gout", None)],
    ["child", "parent"],
    orient="row",
)


def frame(*patients):
    lists = pl.List(pl.String)
    schema = {"age": pl.Float64, "grade": pl.String, "dx": lists, "no": lists}
    return pl.DataFrame(list(patients), schema, orient="row")


def fit(table, **options):
    return CaseBase.fit(table, None, "dx", "no", EDGES, **options)


def test_concepts_are_shared_related_contradicting_or_one_sided():
    hit = (60, None, ["lobular", "gout", "asthma"], ["nodes"])
    cases = fit(frame(hit, *[(age, "G1", ["flu"], []) for age in range(40, 81, 5)]))
    query = frame((40, "G1", ["ductal", "gout", "axilla", "flu"], []))
    (why,) = cases.explain(query, cases.nearest(query, 1, candidates=[True] + [False] * 9))

    def has(code):
        return Concept(code, False)

    assert why.shares == pytest.approx({"grade": 0.8, "age": 0.2})
    assert why.missing == ["grade"]
    assert why.shared == [has("gout")]
    assert why.related == [(has("ductal"), has("lobular"), "breast")]
    assert why.contradicting == [(has("axilla"), Concept("nodes", True))]
    assert (why.only_query, why.only_hit) == ([has("flu")], [has("asthma")])


def test_a_concept_that_nearly_all_have_makes_nobody_alike():
    cases = fit(frame(*[(50, "G1", ["ductal"], [])] * 30, (50, "G1", ["gout"], [])))
    assert cases.common_concepts == {Concept("ductal", False): 30}
    assert (cases.nearest(frame((50, "G1", ["ductal"], []))).semantic == 1).all()


def test_obsolete_codes_follow_their_replacement_and_unknown_ones_are_listed():
    table = frame((1, "a", ["old"], []), (1, "a", ["mystery"], []))
    cases = fit(table, replaced={"old": "older", "older": "ductal"})
    hits = cases.nearest(frame((1, "a", ["ductal"], []), (1, "a", ["typo"], [])), 1)
    assert hits.semantic.tolist() == [[0], [1]]
    assert (cases.unknown_codes, hits.unknown_codes) == (["mystery"], ["typo"])


def test_a_weight_decides_between_two_candidates():
    cases, query = fit(frame((40, "G3", [], []), (80, "G1", [], []))), frame((40, "G1", [], []))
    assert cases.using({"age": 3}).nearest(query, 1).rows == [[0]]
    assert cases.using({"grade": 3}).nearest(query, 1).rows == [[1]]
