import numpy as np
import polars as pl
import pytest

from cbr.casebase import CaseBase


@pytest.fixture(scope="session")
def patients():
    """More patients than a block, more distinct values than cells, and many exact duplicates."""
    random = np.random.default_rng(7)
    count = 1500
    subtype = random.integers(0, 3, count)

    def with_gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(random.random(count) < 0.1), None)

    def code_lists(most):
        return [[f"C{n}" for n in random.integers(0, 60, random.integers(most))] for _ in subtype]

    frame = pl.DataFrame(
        {
            "age": with_gaps(random.normal(55 + 5 * subtype, 10)),
            "psa": with_gaps(random.lognormal(subtype, 1.5)),
            "nodes": with_gaps(random.poisson(0.2 * subtype)),
            "grade": with_gaps([f"G{n}" for n in subtype + random.integers(0, 2, count)]),
            "ward": with_gaps([f"W{n}" for n in random.integers(0, 400, count)]),
            "smoker": with_gaps(random.random(count) < 0.3),
            "subtype": with_gaps(subtype),
            "dx": code_lists(6),
            "ruled_out": code_lists(3),
        }
    )
    return frame[random.integers(0, count, 2500)]


@pytest.fixture(scope="session")
def edges():
    links = [(f"C{n}", f"C{n // 3}") for n in range(80)] + [("C1", "C40"), ("C50", "C7")]
    return pl.DataFrame(links, ["child", "parent"], orient="row")


@pytest.fixture(scope="session", params=["subtype", None])
def cases(request, patients, edges):
    frame = patients if request.param else patients.drop("subtype")
    return CaseBase.fit(frame, request.param, "dx", "ruled_out", edges)
