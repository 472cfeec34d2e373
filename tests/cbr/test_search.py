"""Pruning, masks and executors change nothing about which patients are found."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from cbr import search
from cbr.casebase import CaseBase
from tests.cbr import naive


@pytest.mark.parametrize("lam", [0, 0.4, 1])
@pytest.mark.parametrize("k", [1, 7, 100])
def test_top_k_is_the_start_of_the_full_ranking(cases, patients, lam, k):
    everyone = cases.nearest(patients[:12], len(cases), lam)
    hits = cases.nearest(patients[:12], k, lam)
    assert_array_equal(hits.rows, everyone.rows[:, :k])
    assert_array_equal(hits.distance, everyone.distance[:, :k])


def test_distance_is_the_scaled_mixture(cases, patients):
    hits = cases.nearest(patients[:5], lam=0.25)
    assert hits.lam == 0.25
    assert_allclose(
        hits.distance,
        0.25 * hits.semantic / cases.semantic_scale + 0.75 * hits.ivdm / cases.ivdm_scale,
    )


@pytest.mark.parametrize("lam", [0, 1])
def test_each_scaled_distance_averages_one(cases, patients, lam):
    hits = cases.nearest(patients[:100], len(cases), lam)
    assert hits.distance.mean() == pytest.approx(1, abs=0.05)


def test_a_large_case_base_matches_the_definitions(cases, patients, edges):
    frame = patients if cases.label else patients.drop("subtype")
    slow = naive.CaseBase(frame, cases.label, "dx", "ruled_out", edges)
    hits = cases.nearest(patients[:1], len(cases))
    ranked = [slow.patients[row] for row in hits.rows[0]]
    assert_allclose(hits.ivdm[0], [slow.ivdm(slow.patients[0], one) for one in ranked], atol=1e-9)
    expected = [slow.semantic(slow.patients[0], one) for one in ranked]
    assert_allclose(hits.semantic[0], expected, atol=1e-9)


def test_ties_go_to_the_lowest_row():
    frame = pl.DataFrame({"grade": ["1", "2"] * 1500})
    cases = CaseBase.fit(frame)
    assert cases.nearest(frame[:2], 3).rows.tolist() == [[0, 2, 4], [1, 3, 5]]
    group = cases.nearest_to_group(frame[[1, 0, 0]], 3)
    assert group.rows.tolist() == [0, 1, 2]
    assert group.member.tolist() == [1, 0, 1]


def test_candidates_filter_the_ranking(cases, patients):
    mask = np.arange(len(cases)) % 7 == 3
    ranking = cases.nearest(patients[:1], len(cases)).rows[0]
    expected = ranking[mask[ranking]]
    assert_array_equal(cases.nearest(patients[:1], 9, candidates=mask).rows[0], expected[:9])
    assert_array_equal(
        cases.nearest(patients[:1], 10**12, candidates=pl.Series(mask)).rows[0], expected
    )


def test_no_candidates_or_no_queries_give_no_hits(cases, patients):
    nobody = np.zeros(len(cases), bool)
    assert cases.nearest(patients[:2], candidates=nobody).rows.shape == (2, 0)
    assert cases.nearest_to_group(patients[:2], candidates=nobody).member.shape == (0,)
    assert cases.nearest(patients[:0], 4).distance.shape == (0, 4)


@pytest.mark.parametrize("lam", [0, 0.5, 1])
def test_a_group_ranks_by_the_nearest_member(cases, patients, lam):
    members = patients[:20]
    everyone = cases.nearest(members, len(cases), lam)
    matrix = np.take_along_axis(everyone.distance, np.argsort(everyone.rows), axis=1)
    expected = 20 + np.argsort(matrix.min(axis=0)[20:], kind="stable")[:60]

    group = cases.nearest_to_group(members, 60, lam, candidates=np.arange(len(cases)) >= 20)
    assert_array_equal(group.rows, expected)
    assert_array_equal(group.member, matrix.argmin(axis=0)[expected])
    assert_array_equal(group.distance, matrix.min(axis=0)[expected])


@pytest.mark.parametrize("queries", [1, 2, 9])
@pytest.mark.parametrize("method", [CaseBase.nearest, CaseBase.nearest_to_group])
def test_threads_give_the_same_hits(cases, patients, method, queries, monkeypatch):
    monkeypatch.setattr(search, "_LEAST_WORK", 100)
    monkeypatch.setattr(search.os, "cpu_count", lambda: 4)
    with ThreadPoolExecutor(2) as executor:
        shared_out = method(cases, patients[:queries], 700, executor=executor)
    assert_equal(asdict(shared_out), asdict(method(cases, patients[:queries], 700)))


def test_processes_give_the_same_hits(patients, edges):
    cases = CaseBase.fit(patients, "subtype", "dx", "ruled_out", edges)
    expected = cases.nearest(patients[:4])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        assert_equal(asdict(cases.nearest(patients[:4], executor=executor)), asdict(expected))
