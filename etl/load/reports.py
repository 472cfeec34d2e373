"""Stores reports, and reads those that have not been read under today's rules."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed, Recipe
from etl.mapping.findings import map_findings, stored_answers
from nlp.report import Report
from nlp.rules import Folder, fingerprint, load
from warehouse.errors import InputError
from warehouse.ontology.derived import IMPORTED
from warehouse.ontology.terms import names_in_text
from warehouse.session import Session

READINGS = {"patient_num": pl.Int32, "digest": pl.String, "answers": pl.String}
REPORT_COLUMNS = ("report_id", "report_date", "digest", "text")

# The terms that are looked for in reports: those of the ontologies that the steward has loaded.
SOUGHT = f"FROM term WHERE declared AND origin <> '{IMPORTED}'"


def rules_in_force(session: Session, recipe: Recipe) -> str:
    """Changes whenever the same report could be read otherwise."""
    names = session.value(
        f"SELECT md5(string_agg(concat(code, name, synonyms), '' ORDER BY code)) {SOUGHT}"
    )
    model = _model(recipe)
    digest = model and hashlib.sha256(model.model_dump_json().encode()).hexdigest()
    return f"{fingerprint(recipe.rules)} {names} {digest}"


def load_reports(run: Run, feed: Feed, reports: pl.DataFrame) -> list[pl.DataFrame]:
    """Returns the facts that the reports state."""
    if reports.is_empty() or not feed.source.reports:
        return []
    language, folder = feed.source.reports.language, feed.recipe.rules
    site = pl.col("tumour_site") if "tumour_site" in reports.columns else pl.lit(None)
    contexts = reports.select("age", site=site, date=pl.col("report_date").dt.date()).to_dicts()
    rules = f"{rules_in_force(run.session, feed.recipe)} {language}"
    digests = [
        hashlib.sha256(f"{rules} {context} {text}".encode()).hexdigest()
        for context, text in zip(contexts, reports["text"], strict=True)
    ]
    reports = reports.with_columns(digest=pl.Series(digests), sourcesystem_cd=pl.lit(feed.name))
    run.bulk.copy(
        "identity.report",
        reports.select("patient_num", "row_num", "sourcesystem_cd", *REPORT_COLUMNS),
    )
    run.touch("report", reports["patient_num"])

    known = run.session.frame(
        "SELECT patient_num, digest, answers FROM identity.reading WHERE patient_num = ANY (%s::int[])",
        READINGS,
        [ledger.array(reports["patient_num"].unique())],
    )
    which = ["patient_num", "digest"]
    unread = reports.with_row_index().join(known, which, how="anti").unique(which)
    if len(unread):
        from nlp.reading import map_reports

        answers = map_reports(
            partial(_stored, _model(feed.recipe), folder and Path(folder).absolute()),
            unread["text"],
            language,
            run.options.executor,
            (contexts[index] for index in unread["index"]),
            _matcher(run),
            folder,
        )
        readings = unread.select(*which, answers=pl.Series(answers))
        run.session.copy("identity.reading", readings)
        run.summary.reports_read += len(unread)
        known = pl.concat([known, readings])
    answered = reports.join(known, which).drop(*REPORT_COLUMNS, "sourcesystem_cd", "age")
    return [map_findings(answered, feed.vocabulary)]


def _model(recipe: Recipe) -> Any:
    if not recipe.pirads_model or not recipe.source.reports:
        return None
    from nlp.phrases.model import Model

    model, language = Model.load(recipe.pirads_model), recipe.source.reports.language
    if model.language != language:
        raise InputError(
            f"{recipe.pirads_model} is for the language '{model.language}', not '{language}'."
        )
    return model


def _stored(model: Any, folder: Folder, text: str, report: Report) -> str:
    """A report's answers as they are kept, with the score that a model gives it."""
    if not (model and report.is_prostate_mri):
        return stored_answers(report)
    from nlp.phrases.ngrams import phraser

    predicted = model.predict(phraser(load(model.language, folder)).phrases(text, report))
    return stored_answers(report, predicted and (predicted.score, predicted.probability, len(text)))


def _matcher(run: Run) -> Any:
    from nlp.terms import Terms

    if run.matcher is None:
        rows = run.session.rows(f"SELECT code, name, synonyms {SOUGHT}")
        run.matcher = Terms({row[0]: names_in_text(*row) for row in rows}) if rows else None
    return run.matcher
