"""Stores reports, and reads those that have not been read under today's rules."""

import hashlib
import json

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from etl.mapping.findings import map_findings
from nlp.report import Report
from nlp.rules import fingerprint

READINGS = {"patient_num": pl.Int32, "digest": pl.String, "answers": pl.String}
REPORT_COLUMNS = ("report_id", "report_date", "digest", "text")
# Starting a worker costs about as much as reading this many characters.
WORTH_WORKERS = 8_000_000


def load_reports(run: Run, feed: Feed, reports: pl.DataFrame) -> list[pl.DataFrame]:
    """Returns the facts that the reports state."""
    if reports.is_empty() or not feed.source.reports:
        return []
    language = feed.source.reports.language
    rules = f"{fingerprint()} {language} "
    digests = [hashlib.sha256((rules + text).encode()).hexdigest() for text in reports["text"]]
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
    unread = reports.join(known, which, how="anti").unique(which)
    if len(unread):
        from nlp.reading import extract_many

        many = unread["text"].str.len_bytes().sum() > WORTH_WORKERS
        read = extract_many(
            unread["text"].to_list(), language, run.options.executor if many else None
        )
        readings = unread.select(*which, answers=pl.Series(map(_answers, read)))
        run.session.copy("identity.reading", readings)
        run.summary.reports_read += len(unread)
        known = pl.concat([known, readings])
    return map_findings(
        reports.join(known, which).drop(*REPORT_COLUMNS, "sourcesystem_cd"), feed.vocabulary
    )


def _answers(report: Report) -> str:
    return json.dumps(
        [
            {
                "key": key,
                "text": str(a.value),
                "span_start": a.start,
                "span_end": a.end,
                "derived": a.derived,
            }
            for key, a in report.answers.items()
        ]
    )
