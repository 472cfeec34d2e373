import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from nlp import reading
from nlp.errors import ReportError
from nlp.reading import extract, extract_each, extract_many
from nlp.terms import matcher

TERMS = {
    "cancer": ["cancer", "malignant tumor"],
    "breast": ["Breast cancer (disorder)", "carcinoma mammario"],
    "anemia": "anemia",
    "leukemia": ["ALL"],
    "crohn": ["Crohn's disease"],
    "spread": ["metastasis"],
}


def terms_in(report):
    return [finding for finding in report.findings if finding.kind == "term"]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("BREAST\nCANCER", ["breast"]),
        ("Lump in the breast. Cancer is likely.", ["cancer"]),
        ("Malignant tumours, metastases and anaemia", ["cancer", "spread", "anemia"]),
        ("Crohn disease", ["crohn"]),
        ("ALL, and that is all", ["leukemia"]),
        ("precancerous", []),
    ],
)
def test_names_are_matched(text, codes):
    assert [term.value for term in terms_in(extract(text, terms=TERMS))] == codes


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "No anemia.", ("negated", False, False)),
        ("en", "Possible anemia.", ("uncertain", False, False)),
        ("en", "History of anemia.", ("asserted", True, False)),
        ("en", "Anemia five years ago.", ("asserted", True, False)),
        ("en", "History of gout, now with anemia.", ("asserted", False, False)),
        ("en", "Her mother had breast cancer.", ("asserted", False, True)),
        ("en", "No family history of cancer.", ("negated", False, True)),
        ("en", "Breast cancer in her sister.", ("asserted", False, True)),
        ("en", "Her mother is well. The patient has cancer.", ("asserted", False, False)),
        ("it", "Familiarità per carcinoma mammario.", ("asserted", False, True)),
        ("it", "Pregressa anemia.", ("asserted", True, False)),
    ],
)
def test_a_term_is_qualified(language, text, expected):
    (term,) = terms_in(extract(text, language, terms=TERMS))
    assert (term.assertion, term.historical, term.relative) == expected


def test_a_matcher_is_built_once_and_follows_edits():
    terms = {"a": ["gout"]}
    assert matcher(terms) is matcher(terms)
    terms["a"].append("podagra")
    assert len(terms_in(extract("podagra", terms=terms))) == 1


class NewWorkerEachTime(ThreadPoolExecutor):
    def submit(self, work, *arguments):
        super().submit(reading._received.clear)
        return super().submit(work, *arguments)


@pytest.mark.parametrize("kind", ["processes", "forgetful"])
def test_workers_get_the_matcher(kind, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_REPORTS", 1)
    monkeypatch.setattr(reading.os, "cpu_count", lambda: 1)
    texts = ["No anemia.", "Breast cancer.", "ALL"] * 2
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) if kind == "processes" else NewWorkerEachTime(1) as pool:
        shared = extract_many(texts, executor=pool, terms=TERMS)
    assert shared == extract_many(texts, terms=TERMS)


def test_an_endless_stream_is_read_lazily():
    def endless():
        while True:
            yield "anemia " * 100

    with ThreadPoolExecutor(1) as pool:
        reports = extract_each(endless(), executor=pool)
        assert next(reports).findings == ()
        reports.close()


@pytest.mark.parametrize("terms", [["anemia"], {"a": [3]}, {"a": None}])
def test_terms_of_the_wrong_shape_are_refused(terms):
    with pytest.raises(ReportError, match="names"):
        extract("anemia", terms=terms)
