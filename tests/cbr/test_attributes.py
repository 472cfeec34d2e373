"""What the attribute distance means, on tables small enough to work out by hand."""

import math

import numpy as np
import polars as pl
import pytest

from cbr.casebase import CaseBase


def distances(cases, **query):
    """The attribute distance from one query to each patient, in the patients' order."""
    hits = cases.nearest(pl.DataFrame([query]), len(cases))
    return hits.ivdm[0, np.argsort(hits.rows[0])].tolist()


def test_nominal_values_are_alike_when_their_classes_are():
    frame = pl.DataFrame({"site": list("aabbcc"), "label": list("pqpqpp")})
    cases = CaseBase.fit(frame, "label")
    assert cases.measure == "ivdm"
    assert distances(cases, site="a") == pytest.approx([0] * 4 + [math.sqrt(0.5)] * 2)
    assert distances(cases, site="never seen") == pytest.approx([math.sqrt(0.5)] * 4 + [1] * 2)


def test_with_no_label_numbers_are_scaled_by_range_and_text_overlaps():
    cases = CaseBase.fit(pl.DataFrame({"age": [40, 50, 80, None], "sex": list("FMFF")}))
    assert cases.measure == "heom"
    assert distances(cases, age=40, sex="F") == pytest.approx([0, math.hypot(0.25, 1), 1, 1])


def test_a_patient_with_no_label_is_a_candidate_but_teaches_nothing():
    frame = pl.DataFrame({"site": list("aba"), "label": ["p", "q", None]})
    assert distances(CaseBase.fit(frame, "label"), site="a") == pytest.approx([0, math.sqrt(2), 0])


def test_one_outlier_does_not_flatten_everyone_else():
    frame = pl.DataFrame({"psa": [*range(1, 21), 5000], "label": ["low"] * 10 + ["high"] * 11})
    robust = distances(CaseBase.fit(frame, "label"), psa=5)
    paper = distances(CaseBase.fit(frame, "label", ranges="paper"), psa=5)
    assert robust[17] > 1
    assert paper[17] < 0.02


@pytest.fixture
def with_blanks():
    """200 recorded patients, and then 20 of whom nothing is known."""
    random = np.random.default_rng(3)
    label = np.arange(220) % 2
    values = random.normal(label, 1, (8, 220))
    values[:, 200:] = np.nan
    return pl.DataFrame({f"x{n}": row for n, row in enumerate(values)}).with_columns(label=label)


@pytest.mark.parametrize("label", ["label", None])
def test_blank_patients_are_like_nobody(with_blanks, label):
    frame = with_blanks if label else with_blanks.drop("label")
    cases = CaseBase.fit(frame, label)
    assert cases.nearest(frame[:200], 5).rows.max() < 200
    among_blanks = cases.nearest(frame[200:], 1, candidates=np.arange(220) >= 200)
    assert among_blanks.distance.min() > 0.95


def test_as_published_two_unknowns_match(with_blanks):
    hits = CaseBase.fit(with_blanks, "label", unknown="paper").nearest(with_blanks[-1:], 3)
    assert hits.rows.tolist() == [[200, 201, 202]]
    assert hits.ivdm.tolist() == [[0, 0, 0]]


def test_constant_and_empty_columns_change_nothing():
    frame = pl.DataFrame({"age": [40, 45, 70, 80], "label": list("ppqq")})
    padded = frame.with_columns(one=1.0, same=pl.lit("x"), gap=None, nan=math.nan)
    found = distances(CaseBase.fit(padded, "label"), **padded.row(1, named=True))
    assert found == pytest.approx(distances(CaseBase.fit(frame, "label"), age=45))


def test_a_single_patient_is_a_case_base():
    frame = pl.DataFrame({"age": [40]})
    assert CaseBase.fit(frame).nearest(frame).distance.tolist() == [[0]]
