"""Stores reports, and reads those that have not been read under today's rules."""

import hashlib
from typing import Any

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from etl.mapping.findings import map_findings, stored_answers
from nlp.rules import fingerprint
from warehouse.ontology.derived import IMPORTED
from warehouse.ontology.terms import names_in_text
from warehouse.session import Session

READINGS = {"patient_num": pl.Int32, "digest": pl.String, "answers": pl.String}
REPORT_COLUMNS = ("report_id", "report_date", "digest", "text")
# Starting a worker costs about as much as reading this many characters.
WORTH_WORKERS = 3_000_000

# The terms that are looked for in reports: those of the ontologies that the steward has loaded.
SOUGHT = f"FROM term WHERE declared AND origin <> '{IMPORTED}'"


def rules_in_force(session: Session, folder: str | None) -> str:
    """Changes whenever the same report could be read otherwise."""
    names = session.value(
        f"SELECT md5(string_agg(concat(code, name, synonyms), '' ORDER BY code)) {SOUGHT}"
    )
    return f"{fingerprint(folder)} {names}"


def load_reports(run: Run, feed: Feed, reports: pl.DataFrame) -> list[pl.DataFrame]:
    """Returns the facts that the reports state."""
    if reports.is_empty() or not feed.source.reports:
        return []
    language, folder = feed.source.reports.language, feed.recipe.rules
    site = pl.col("tumour_site") if "tumour_site" in reports.columns else pl.lit(None)
    contexts = reports.select("age", site=site, date=pl.col("report_date").dt.date()).to_dicts()
    rules = f"{rules_in_force(run.session, folder)} {language}"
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
        from nlp.reading import extract_each

        many = unread["text"].str.len_bytes().sum() > WORTH_WORKERS
        read = extract_each(
            unread["text"],
            language,
            run.options.executor if many else None,
            contexts=(contexts[index] for index in unread["index"]),
            terms=_matcher(run),
            rules=folder,
        )
        readings = unread.select(*which, answers=pl.Series(map(stored_answers, read)))
        run.session.copy("identity.reading", readings)
        run.summary.reports_read += len(unread)
        known = pl.concat([known, readings])
    answered = reports.join(known, which).drop(*REPORT_COLUMNS, "sourcesystem_cd", "age")
    return [map_findings(answered, feed.vocabulary)]


def _matcher(run: Run) -> Any:
    from nlp.terms import Terms

    if run.matcher is None:
        rows = run.session.rows(f"SELECT code, name, synonyms {SOUGHT}")
        run.matcher = Terms({row[0]: names_in_text(*row) for row in rows}) if rows else None
    return run.matcher
