"""On any small case base, the kernels agree with the definitions."""

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cbr.casebase import CaseBase
from tests.cbr import naive

# Quarters are exact in binary, so both versions put a value on the same side of every boundary.
NUMBERS = st.none() | st.integers(-8, 24).map(lambda n: n / 4) | st.sampled_from([-900.0, 5000.0])
WORDS = st.none() | st.sampled_from(["a", "b", "c", "é"])
CODES = st.sampled_from(["A", "B", "C", "D", "E", "F", "AB", "Ω"])
CODE_LISTS = st.none() | st.lists(st.none() | CODES, max_size=4)
KINDS = {pl.Float64: NUMBERS, pl.String: WORDS, pl.List(pl.String): CODE_LISTS}


@st.composite
def problems(draw):
    kinds = draw(st.lists(st.sampled_from([pl.Float64, pl.String]), max_size=6))
    schema = {f"x{place}": kind for place, kind in enumerate(kinds)}
    options = {
        "ranges": draw(st.sampled_from(["robust", "paper"])),
        "unknown": draw(st.sampled_from(["charged", "paper"])),
        "semantic": draw(st.sampled_from(["cosine", "path", "lin"])),
        "weights": {name: draw(st.sampled_from([1, 1, 0.01, 7])) for name in schema},
    }
    for role in ("concepts", "negated"):
        if not schema or draw(st.booleans()):
            schema[role], options[role] = pl.List(pl.String), role
    patient = st.fixed_dictionaries({name: KINDS[kind] for name, kind in schema.items()})
    patients = draw(st.lists(patient, min_size=2, max_size=12))
    if not kinds:
        patients[0]["concepts"] = ["A"]
    frame = pl.DataFrame(patients, schema)
    queries = pl.DataFrame([*draw(st.lists(patient, max_size=3)), patients[0]], schema)
    if draw(st.booleans()):
        labels = [draw(st.none() | st.sampled_from("pqrstuv")) for _ in patients[2:]]
        frame = frame.with_columns(label=pl.Series(["p", "q", *labels]))
        options["label"] = "label"
    if edges := draw(st.lists(st.tuples(CODES, CODES), max_size=10)):
        options["hierarchy"] = pl.DataFrame(edges, ["child", "parent"], orient="row")
    return frame, queries, options


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(problems(), st.sampled_from([0, 0.3, 0.5, 1]), st.integers(1, 14))
def test_hits_match_the_definitions(problem, lam, k):
    frame, queries, options = problem
    cases = CaseBase.fit(frame, **options)
    mixed, ivdm, semantic = map(np.array, naive.CaseBase(frame, **options).distances(queries, lam))

    hits = cases.nearest(queries, k, lam)
    assert_allclose(hits.distance, np.sort(mixed)[:, :k], atol=1e-9)
    for found, expected in [(hits.distance, mixed), (hits.ivdm, ivdm), (hits.semantic, semantic)]:
        assert_allclose(found, np.take_along_axis(expected, hits.rows, axis=1), atol=1e-9)

    group = cases.nearest_to_group(queries, k, lam)
    assert_allclose(group.distance, np.sort(mixed.min(axis=0))[:k], atol=1e-9)
    for found, expected in [
        (group.distance, mixed),
        (group.ivdm, ivdm),
        (group.semantic, semantic),
    ]:
        assert_allclose(found, expected[group.member, group.rows], atol=1e-9)
