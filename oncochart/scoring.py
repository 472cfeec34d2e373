"""The PI-RADS model: trained on a file's reports or a warehouse's, and applied to others."""

import itertools
import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from etl.config.file import parse_dialect
from etl.reading.texts import is_table, read_records, read_texts
from nlp import rules as rule_files
from nlp.mri import HINTS
from nlp.phrases.model import Model, Prediction
from nlp.phrases.ngrams import Phrase, phraser
from nlp.reading import extract, map_reports
from nlp.report import Report
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.files import PAGES, check_target, write_text
from warehouse.wording import counted

if TYPE_CHECKING:
    from nlp.phrases.training import Training

File = str | os.PathLike[str]

# The headers that are taken for each column, unless one is named.
HEADERS = {
    "text": ("findings", "text", "report", "report text", "description", "MR findings", "MR diagnosis",
             "diagnosis", "impression", "影像所见", "检查所见", "影像表现", "报告", "诊断", "referto"),
    "score": ("PI-RADS", "PI-RADS score", "PI-RADS category", "score", "category", "class", "label",
              "PI-RADS v2", "PI-RADS v2.1", "PI-RADS v2 score", "PI-RADS v2.1 score", "PI-RADS评分", "评分"),
    "patient": ("patient", "patient id", "patient num", "mrn", "subject id", "患者", "患者ID", "病人ID",
                "患者编号", "病人编号", "住院号"),
    "id": ("report id", "id", "accession", "study id", "检查号"),
}  # fmt: skip
PREDICTED = {
    "stated": pl.Int64, "predicted": pl.Int64, "probability": pl.Float64, "disagrees": pl.Boolean,
    "evidence": pl.String, "tree": pl.Int64, "path": pl.String,
}  # fmt: skip
CHINESE = re.compile("[\u4e00-\u9fff]")

log = logging.getLogger("oncochart")


@dataclass(frozen=True)
class _Entry:
    """A report, with what says which it is."""

    place: dict[str, Any]
    text: str
    patient: Any = None
    score: str | None = None


def train_pirads(
    source: File | Database,
    *,
    column: str | None = None,
    score: str | None = None,
    patient: str | None = None,
    language: str | None = None,
    folds: int = 10,
    min_patients: int = 10,
    seed: int = 0,
    shuffle: bool = False,
    rules: File | None = None,
    save: File | None = None,
    report: File | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    **dialect: Any,
) -> "Training":
    """Train and cross-validate on a table or JSON Lines. With no column of scores, those that the
    reports state are used. `shuffle` mixes the scores up, to show what chance gives."""
    from nlp.phrases.corpus import Corpus
    from nlp.phrases.training import train

    inputs = [] if isinstance(source, Database) else [Path(source)]
    for target, suffixes in ((save, [".json"]), (report, PAGES)):
        if target is not None:
            check_target(Path(target), *suffixes, inputs=inputs)
    if inputs and not is_table(inputs[0]):
        raise InputError(f"{source} must be a table or JSON Lines, with one report in each row.")
    entries = list(_entries(source, {"text": column, "score": score, "patient": patient}, dialect))
    language = language or (
        "zh" if 2 * sum(bool(CHINESE.search(e.text)) for e in entries) > len(entries) else "en"
    )
    has_scores = any(entry.score for entry in entries)
    phrased = partial(_phrased, language, rules, not inputs)
    read = map_reports(phrased, (e.text for e in entries), language, executor, rules=rules)
    kept, seen = [], 0
    for entry, found in zip(entries, read, strict=True):
        if found:
            seen += 1
            stated, phrases = found
            if (stated := _given(entry) if has_scores else stated) and phrases:
                kept.append((phrases, stated, entry.patient))
    if not kept:
        raise InputError(
            "No report has both findings and a score from 1 to 5."
            + (" Name their columns with --column and --score." if inputs else "")
        )
    if left_out := seen - len(kept):
        log.info(
            "Left out %s with no findings, no score or a score of 0.", counted(left_out, "report")
        )
    if not any(entry.patient for entry in entries):
        log.info(
            "No column names the patient, so each report counts as another's. Name it with --patient."
        )

    reports, scores, patients = zip(*kept, strict=True)
    labels = np.random.default_rng(seed).permutation(scores).tolist() if shuffle else scores
    training = train(
        Corpus.of(reports, labels, patients), language, folds, min_patients, seed, progress
    )
    if save is not None:
        write_text(Path(save), training.model.model_dump_json())
    if report is not None:
        from oncochart.render.pages import render

        write_text(Path(report), render("pirads.html", training=training, model=training.model))
    return training


def predict_pirads(
    model: File | Model,
    source: File | Sequence[File] | Database,
    *,
    column: str | None = None,
    score: str | None = None,
    id: str | None = None,
    rules: File | None = None,
    executor: Executor | None = None,
    **dialect: Any,
) -> pl.DataFrame:
    """A row for each report of text files, tables and JSON Lines."""
    model = model if isinstance(model, Model) else Model.load(model)
    sources = [source] if isinstance(source, str | os.PathLike | Database) else source
    named = {"text": column, "score": score, "id": id}
    entries, texts = itertools.tee(
        entry for one in sources for entry in _entries(one, named, dialect)
    )
    stored, rows = isinstance(source, Database), []
    predicted = partial(_predicted, model, rules, stored)
    read = map_reports(predicted, (e.text for e in texts), model.language, executor, rules=rules)
    for result, entry in zip(read, entries, strict=True):
        if not result:
            continue
        stated, found = _given(entry) or result[0], result[1]
        row = entry.place | {"stated": stated}
        if found:
            row |= {
                "predicted": found.score,
                "probability": found.probability,
                "tree": found.tree_score,
            }
            row |= {"evidence": "; ".join(found.evidence), "path": "; ".join(found.path)}
            row["disagrees"] = found.disagrees_with(stated) if stated else None
        rows.append(row)
    place = (
        {"patient_num": pl.Int64, "source": pl.String}
        if stored
        else {"file": pl.String, "row": pl.Int64}
    )
    return pl.DataFrame(rows, place | {"id": pl.String} | PREDICTED)


def _phrased(
    language: str, rules: File | None, only_mri: bool, text: str, report: Report
) -> tuple[int | None, Counter[Phrase]] | None:
    """The stated score, and the phrases."""
    if only_mri and not report.is_prostate_mri:
        return None
    return _stated(report), phraser(rule_files.load(language, rules)).phrases(text, report)


def _predicted(
    model: Model, rules: File | None, only_mri: bool, text: str, report: Report
) -> tuple[int | None, Prediction | None] | None:
    found = _phrased(model.language, rules, only_mri, text, report)
    return found and (found[0], model.predict(found[1]))


def _entries(
    source: File | Database, named: dict[str, str | None], dialect: dict[str, Any]
) -> Iterator[_Entry]:
    if isinstance(source, Database):
        with source.steward() as session:
            stored = session.rows(
                """SELECT patient_num, sourcesystem_cd, report_id, text FROM identity.report
                   WHERE digest IS NOT NULL AND text ~* %s
                   ORDER BY 1, report_date, 2, 3, 4""",
                ["|".join(HINTS)],
            )
        for patient, name, report_id, text in stored:
            yield _Entry({"patient_num": patient, "source": name, "id": report_id}, text, patient)
    elif is_table(Path(source)):
        headers = HEADERS | {key: (name,) for key, name in named.items() if name}
        required = {"text", *(key for key, name in named.items() if name)}
        for row, cells in read_records(
            Path(source), parse_dialect(dialect), headers, required, "text"
        ):
            place = {"file": str(source), "row": row, "id": cells.get("id")}
            patient = cells.get("patient")
            yield _Entry(
                place, cells["text"] or "", patient and patient.casefold(), cells.get("score")
            )
    else:
        for _, _, text in read_texts(Path(source), parse_dialect(dialect), "text", None):
            yield _Entry({"file": str(source)}, text)


def _stated(report: Report) -> int | None:
    return int(report.answers["pirads"].value) if "pirads" in report.answers else None


def _given(entry: _Entry) -> int | None:
    """The score in a cell: 4, 4.0, IV or PI-RADS 4, and of several the highest. A range is none."""
    from etl.mapping.words import MISSING

    cell = (entry.score or "").strip().lower()
    if cell in MISSING or re.fullmatch(r"-?|(?:pi-?rads )?[1-4] ?(?:[-–~]|or|to) ?[2-5]", cell):
        return None
    if plain := re.fullmatch(r"([0-5])(?:[.,]0+)?|pi-?\s?rads\W*(0)", cell):
        return int(plain[1] or plain[2])
    scores = [
        _stated(
            extract(
                part if "rads" in part else f"PI-RADS {part}",
                "zh" if CHINESE.search(part) else "en",
            )
        )
        for part in re.split("[;|]|, ", cell[:200])
    ]
    if None in scores:
        raise InputError(
            f"{entry.place['file']}, row {entry.place['row']}: the score is not one of 0 to 5. "
            "Correct that cell, or empty it."
        )
    return max(filter(None, scores))
