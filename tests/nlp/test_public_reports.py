"""Floors on the development part, to catch a regression. The held-out part is never used here."""

import pytest

from benchmarks import nlp_accuracy as benchmark
from nlp.reading import extract_many
from tests.shared_data import shared


@pytest.fixture(scope="module")
def tcga():
    records = benchmark.read(shared("reports").parent, "tcga", held_out=False)
    return records, extract_many(record["text"] for record in records)


@pytest.mark.parametrize(
    ("measure", "of_labelled", "of_answered"),
    [("T (digit)", 0.62, 0.96), ("N (digit)", 0.56, 0.97), ("size (to the mm)", 0.65, 0.9)],
)
def test_agreement_with_the_registry(tcga, measure, of_labelled, of_answered):
    labelled, answered, right = benchmark.against_registry(*tcga, measure)
    assert right / labelled >= of_labelled
    assert right / answered >= of_answered


def test_negation_on_the_negex_kit():
    records = benchmark.read(shared("reports").parent, "negex", held_out=False)
    _, found, wrong, missed = benchmark.negation_counts(benchmark.negex_cases(records))
    assert 2 * found / (2 * found + wrong + missed) >= 0.97
