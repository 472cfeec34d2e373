"""Floors on the development part, to catch a regression. The held-out part is never used here."""

from functools import cache

import pytest

from benchmarks import nlp_accuracy as benchmark
from nlp.reading import extract_many
from tests.shared_data import shared


def development(name):
    return benchmark.read(shared("reports").parent, name, held_out=False)


@cache
def read(name):
    records = development(name)
    return records, extract_many(record["text"] for record in records)


@pytest.mark.parametrize(
    ("name", "measure", "of_labelled", "of_answered"),
    [
        ("tcga", "T (digit)", 0.79, 0.93),
        ("tcga", "N (digit)", 0.80, 0.95),
        ("tcga", "stage (I to IV)", 0.62, 0.87),
        ("tcga", "size (to the mm)", 0.65, 0.90),
        ("tcga", "nodes positive", 0.75, 0.86),
        ("tcga", "grade", 0.79, 0.92),
        ("tcga", "site", 0.87, 0.90),
        ("tcga", "histology", 0.71, 0.76),
        ("tcga", "ER", 0.52, 0.96),
        ("tcga", "PR", 0.49, 0.96),
        ("tcga", "HER2 by IHC", 0.33, 0.83),
        ("prostate_raw_ocr", "Gleason pair", 0.85, 0.91),
    ],
)
def test_agreement_with_the_registry(name, measure, of_labelled, of_answered):
    labelled, answered, right = benchmark.against_registry(*read(name), measure)
    assert right / labelled >= of_labelled
    assert right / answered >= of_answered


@pytest.mark.parametrize(("name", "floor"), [("negex", 0.97), ("e3c", 0.87)])
def test_negation(name, floor):
    records = development(name)
    cases = (
        benchmark.negex_cases(records) if name == "negex" else benchmark.e3c_cases(records, "it")
    )
    _, found, wrong, missed = benchmark.negation_counts(cases)
    assert 2 * found / (2 * found + wrong + missed) >= floor
