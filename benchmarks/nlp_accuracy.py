"""Accuracy and speed of the report reader on public reports.

    python benchmarks/nlp_accuracy.py DATA_FOLDER [--part held-out|development]

A third of each set is held out, by a hash of the report's id. Rules are written on the other
two thirds. This script prints counts only, so that running it shows no held-out text.
"""

import argparse
import gzip
import hashlib
import json
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from nlp.reading import assertion, extract, extract_many
from nlp.report import Report

Record = dict[str, Any]


def is_held_out(key: str) -> bool:
    """A patient who is in two sets has one id, and so falls on the same side in both."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:8]) % 3 == 0


def read(folder: Path, name: str, *, held_out: bool) -> list[Record]:
    with gzip.open(folder / "reports" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    # The NegEx kit repeats a sentence under a new id for each concept in it.
    return [
        record
        for record in records
        if is_held_out(record["text"].lower() if name == "negex" else record["id"]) == held_out
    ]


def first(pattern: str) -> Callable[[Any], str | None]:
    return lambda value: match[1] if (match := re.match(pattern, str(value))) else None


def millimetres(scale: int) -> Callable[[Any], int | None]:
    return lambda value: None if value is None else round(float(value) * scale)


# Name: the registry's label and our key, each with what is compared. TX, NX and MX give None.
T, N, M, GROUP = (
    first(r"T(\d|is)"),
    first(r"N(\d)"),
    first(r"c?M(\d)"),
    first(r"(?:Stage )?([IV]+)"),
)
STATUS, PAIR = first("(positive|negative|equivocal)"), first(r"(\d\+\d)")
COUNT, SITE, MORPHOLOGY = first(r"(\d+)"), first(r"(C\d\d)"), first(r"(\d{4})")
MEASURES = {
    "T (digit)": ("pT", T, "pT", T),
    "N (digit)": ("pN", N, "pN", N),
    "M (digit)": ("pM", M, "pM", M),
    "stage (I to IV)": ("stage", GROUP, "stage", GROUP),
    "size (to the mm)": ("size_cm", millimetres(10), "size_mm", millimetres(1)),
    "ER": ("er", STATUS, "er", STATUS),
    "PR": ("pr", STATUS, "pr", STATUS),
    "HER2 by IHC": ("her2_ihc", STATUS, "her2_ihc", STATUS),
    "HER2 by ISH": ("her2_ish", STATUS, "her2_ish", STATUS),
    "Gleason pair": ("gleason", PAIR, "gleason", PAIR),
    "nodes positive": ("nodes_positive", COUNT, "nodes_positive", COUNT),
    "grade": ("grade", first(r"G(\d)"), "grade", COUNT),
    "site": ("icdo3_site", SITE, "site", SITE),
    "histology": ("icdo3_histology", MORPHOLOGY, "histology", MORPHOLOGY),
}
ROWS = {
    "all cancers": [
        *("T (digit)", "T (digit), stated", "N (digit)", "N (digit), stated", "M (digit)"),
        *("stage (I to IV)", "size (to the mm)", "nodes positive", "grade", "site", "histology"),
    ],
    "breast": [
        "T (digit)",
        "N (digit)",
        "stage (I to IV)",
        "ER",
        "PR",
        "HER2 by IHC",
        "HER2 by ISH",
    ],
    "prostate, raw OCR": ["Gleason pair", "T (digit)", "N (digit)"],
}


def labels_of(record: Record) -> dict[str, Any]:
    labels = dict(record["labels"])
    labels["gleason"] = f"{labels.get('gleason_primary')}+{labels.get('gleason_secondary')}"
    return labels | {k: str(labels.get(k)).lower() for k in ("er", "pr", "her2_ihc", "her2_ish")}


def against_registry(
    records: list[Record], reports: list[Report], measure: str, *, stated_only: bool = False
) -> list[int]:
    """How many reports are labelled, answered, and answered as the registry has it."""
    label, of_label, key, of_answer = MEASURES[measure]
    pairs = [
        (
            truth,
            None
            if stated_only and key in report.summary.get("derived", [])
            else of_answer(report.summary.get(key)),
        )
        for record, report in zip(records, reports, strict=True)
        if (truth := of_label(labels_of(record).get(label))) is not None
    ]
    answered = sum(answer is not None for _, answer in pairs)
    return [len(pairs), answered, sum(truth == answer for truth, answer in pairs)]


def negation_counts(cases: Iterable[tuple[str, int, int, str, bool]]) -> list[int]:
    """Spans, true positives, false positives and false negatives."""
    pairs = [(truth, assertion(*case) == "negated") for *case, truth in cases]
    return [len(pairs), *map(pairs.count, [(True, True), (False, True), (True, False)])]


def negex_cases(records: list[Record]) -> list[tuple[str, int, int, str, bool]]:
    # The kit marks its concept in capitals, which would be a hint.
    return [
        (r["text"].lower(), *r["labels"]["span"], "en", r["labels"]["negation"] == "Negated")
        for r in records
        if r["labels"]["span"] is not None
    ]


def e3c_cases(records: list[Record], language: str) -> list[tuple[str, int, int, str, bool]]:
    return [
        (record["text"], start, end, language, polarity == "NEG")
        for record in records
        if record["language"] == language
        for start, end, polarity, _ in record["labels"]["events"]
    ]


def print_accuracy(folder: Path, held_out: bool) -> None:
    tcga = read(folder, "tcga", held_out=held_out)
    sets = {
        "all cancers": tcga,
        "breast": [record for record in tcga if record["cancer_type"] == "BRCA"],
        "prostate, raw OCR": read(folder, "prostate_raw_ocr", held_out=held_out),
    }
    print("| reports | value | labelled | answered | right | of labelled | of answered |")
    print("|---|---|---|---|---|---|---|")
    for name, records in sets.items():
        reports = extract_many(record["text"] for record in records)
        for measure in ROWS[name]:
            plain_measure = measure.removesuffix(", stated")
            labelled, answered, right = against_registry(
                records, reports, plain_measure, stated_only=measure != plain_measure
            )
            shares = " | ".join(f"{right / n:.1%}" if n else "" for n in (labelled, answered))
            print(f"| {name} | {measure} | {labelled} | {answered} | {right} | {shares} |")


def print_negation(folder: Path, held_out: bool) -> None:
    e3c = read(folder, "e3c", held_out=held_out)
    sets = {
        "NegEx kit": negex_cases(read(folder, "negex", held_out=held_out)),
        "E3C, Italian": e3c_cases(e3c, "it"),
        "E3C, English": e3c_cases(e3c, "en"),
    }
    print("\n| negation | spans | found | wrongly found | missed | F1 |\n|---|---|---|---|---|---|")
    for name, cases in sets.items():
        spans, found, wrong, missed = negation_counts(cases)
        if spans:
            f1 = 2 * found / (2 * found + wrong + missed)
            print(f"| {name} | {spans} | {found} | {wrong} | {missed} | {f1:.3f} |")


def print_speed(folder: Path, held_out: bool) -> None:
    texts = [record["text"] for record in read(folder, "tcga", held_out=held_out)]
    extract("")  # Building the pipeline is not timed.
    started = time.process_time()
    extract_many(texts)
    speed = sum(map(len, texts)) / (time.process_time() - started)
    print(f"{len(texts)} reports at {speed:,.0f} characters a CPU second\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Accuracy and speed of the report reader.")
    parser.add_argument("data", type=Path, help="the folder that holds reports/")
    parser.add_argument("--part", choices=["held-out", "development"], default="held-out")
    arguments = parser.parse_args()
    # Speed comes first, while the words are still new to spaCy's vocabulary.
    for section in (print_speed, print_accuracy, print_negation):
        section(arguments.data, arguments.part == "held-out")


if __name__ == "__main__":
    main()
