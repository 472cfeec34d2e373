import cProfile
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

import nlp
from nlp import pipeline, reading
from nlp.errors import ReportError
from nlp.reading import assertion, extract, extract_many
from nlp.report import LANGUAGES, MAX_CHARACTERS

PIECES = [
    *["pT", "N", "M", "y", "c", "O", "l", "1", "2", "4", "(sn)", "stage ", "II", "PI-RADS ", "v"],
    *["tumor size: ", "carcinoma", " cm", " x ", "no ", "now ", "history:", "to ", "-", "/", "("],
    *[
        "ER ",
        "HER2 ",
        "positive",
        "%",
        "+",
        "3",
        "0",
        "FISH ",
        "Gleason ",
        "grade ",
        "G2",
        "nodes ",
    ],
    *["mastectomy ", "left ", "margins ", " of ", "two", "metastasis ", "LVI", ":", "R1", "Ki-67"],
    *[")", ".", ",", " ", "\n", "\r\n", "\0", "\ud800", "İ", "ﬁ", "分", "٣", "²", "😀"],
]


@settings(deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(LANGUAGES))
def test_any_text_is_read_and_spans_hold(text, language):
    report = extract(text, language)
    assert all(f.text and text[f.start : f.end] == f.text for f in report.findings)
    usable = {
        (f.kind, f.value, f.start)
        for f in report.findings
        if f.assertion == "asserted" and not f.ignored
    }
    read = {k: a for k, a in report.answers.items() if not a.derived and "nodes" not in k}
    assert {(kind, a.value, a.start) for kind, a in read.items()} <= usable
    assert all(0 <= a.start < a.end <= len(text) for a in report.answers.values())


@pytest.mark.parametrize(
    "unit",
    [
        "(",
        " ",
        "\n",
        "a",
        "1",
        "1 x ",
        "T1N0 ",
        "stage ",
        "PI-RADS 3 ",
        "tumor size 1 cm, ",
        "1 cm, ",
        "ER PR ",
        "HER2 2+ ",
        "0/1 nodes ",
        "gleason 3+4 ",
        "margin left breast ",
        "left breast tumor size 1 cm. right breast tumor size 2 cm. ",
        "bladder carcinoma pT2. TNM (prostate): pT3. bladder ",
        "negative for CK7, ER/PR: +/",
        "ER _",
        "kidney invades renal vein, metastasis in node. ",
    ],
)
def test_work_is_linear(unit):
    def calls(characters):
        with cProfile.Profile() as profile:
            extract(unit * (characters // len(unit)))
        return sum(one.callcount for one in profile.getstats())

    extract(unit)
    # Quadratic work would be 25 times as much.
    assert calls(5_000) < 7 * calls(1_000)


@pytest.mark.parametrize("kind", ["none", "threads", "processes"])
def test_many_reports_keep_their_order(kind, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_CHARACTERS", 50)
    texts = [f"Tumor size: {size} mm" for size in range(1, 21)]
    if kind == "none":
        reports = extract_many(iter(texts))
    else:
        spawn = multiprocessing.get_context("spawn")
        pool = ThreadPoolExecutor(2) if kind == "threads" else ProcessPoolExecutor(1, spawn)
        with pool:
            reports = extract_many(iter(texts), executor=pool)
    assert [report.summary["size_mm"] for report in reports] == list(range(1, 21))


def test_the_vocabulary_does_not_grow_for_ever(monkeypatch):
    monkeypatch.setattr(reading, "_VOCABULARY_LIMIT", 2_000)
    extract(" ".join(map(str, range(3_000))))
    assert len(reading._pipelines.get("en").vocab) < 2_000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: extract("pT1", "fr"), "one of en, it, zh"),
        (lambda: extract_many([], "fr"), "unknown language"),
        (lambda: extract("a" * (MAX_CHARACTERS + 1)), "the limit is 1,000,000"),
        (lambda: extract(b"pT1"), "must be text, not bytes"),
        (lambda: extract_many(["pT1", None]), "report 2 must be text"),
        (lambda: extract_many("pT1"), "put it in a list"),
        (lambda: assertion("no mass", 3, 99), "outside a text of 7"),
        (lambda: assertion("no mass", 3, 3), "empty"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ReportError, match=message):
        call()


def test_the_pipeline_keeps_the_text_and_marks_spans():
    text = " Two  spaces,\n\tthen pT2 "
    doc = pipeline.build()(text)
    assert doc.text == text
    assert [(span.text, span.label_) for span in doc.spans["findings"]] == [("pT2", "pT")]


def test_components_work_in_another_pipeline():
    other = spacy.blank("en")
    other.add_pipe("oncochart_tnm")
    other.add_pipe("oncochart_answers")
    other.add_pipe("oncochart_report")
    assert other("pT2N1")._.report.summary == {"pT": "T2", "pN": "N1"}


def test_light_modules_do_not_import_spacy():
    code = "import sys, nlp.report, nlp.errors, nlp.rules, nlp.breast, nlp.terms; print('spacy' in sys.modules)"
    root = Path(nlp.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"False"
