"""The import: one transaction into an empty warehouse, with numbers and dates as they are."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl
from psycopg2.errors import ForeignKeyViolation, UniqueViolation

from etl.backup import reset_sequences
from etl.config.source import Dialect
from etl.i2b2 import tables
from etl.i2b2.terms import terms_in_use
from etl.load.summary import Summary, Tally
from etl.load.withdrawal import withdraw
from warehouse import audit, state
from warehouse.bulk import Bulk
from warehouse.cohort import definitions, postings
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.lock import begin_writing, take_lock
from warehouse.ontology import store
from warehouse.session import Session

# These may hold anything about a patient, and so go to `identity`.
BLOBS = {
    "observation_fact": "observation_blob",
    "patient_dimension": "patient_blob",
    "visit_dimension": "visit_blob",
}
FINISHED = 3

HAS_DATA = """
SELECT EXISTS (SELECT FROM patient_dimension) OR EXISTS (SELECT FROM identity.source)
    OR EXISTS (SELECT FROM qt_query_master)
"""
# The values of terms that i2b2 itself protects, such as names and record numbers.
HIDE_PROTECTED = r"""
WITH secret AS (
    SELECT ctid AS place, patient_num, coalesce(nval_num::text, tval_char) AS text,
           coalesce(row_num, -%s - row_number() OVER ()) AS row_num
    FROM observation_fact WHERE coalesce(nval_num::text, tval_char) IS NOT NULL AND concept_cd = ANY (ARRAY(
        SELECT concept_cd FROM concept_dimension WHERE concept_path ^@ ANY (ARRAY(
            SELECT c_dimcode::text FROM table_access WHERE c_protected_access = 'Y' UNION SELECT '\PHI\'))))
), kept AS (
    INSERT INTO identity.report (patient_num, row_num, sourcesystem_cd, text)
    SELECT patient_num, row_num, 'protected value', text FROM secret
)
UPDATE observation_fact f SET tval_char = NULL, nval_num = NULL, row_num = s.row_num
FROM secret s WHERE f.ctid = s.place AND f.patient_num = s.patient_num
"""
DECLARE = """
UPDATE warehouse_state SET imported = true, synthetic = false;
INSERT INTO data_source
SELECT sourcesystem_cd, row_number() OVER (ORDER BY sourcesystem_cd), false
FROM observation_fact WHERE sourcesystem_cd IS NOT NULL GROUP BY 1
"""


def import_i2b2(
    database: Database,
    folder: Path,
    dialect: Dialect,
    dry_run: bool,
    progress: Callable[[str, int, int], None],
) -> Summary:
    files = tables.find_files(folder, dialect)
    summary = Summary(dry_run=dry_run, changed=True)
    with database.steward() as session:
        take_lock(session)
        begin_writing(session)
        if session.value(HAS_DATA):
            raise InputError(
                "An i2b2 warehouse can be imported only into an empty one. Name another --home."
            )
        importer = _Importer(session)
        try:
            for done, (table, paths) in enumerate(files.items()):
                progress(f"Importing {table}", done, len(files))
                if paths:
                    summary.sources.append(importer.copy(table, paths, dialect))
            progress("Indexing", 0, 0)
            importer.bulk.finish()
            session.wait()
        except (UniqueViolation, ForeignKeyViolation) as error:
            fault = (
                "two rows with the same key"
                if isinstance(error, UniqueViolation)
                else "a row whose parent is missing"
            )
            raise InputError(
                f"The table {error.diag.table_name} has {fault}. Nothing was imported."
            ) from None
        reset_sequences(session, tables.TABLES)
        session.execute(HIDE_PROTECTED, [importer.blobs])
        session.execute(DECLARE)
        postings.rebuild(session)
        store.save(session, terms_in_use(session))
        summary.withdrawn = withdraw(session, {})
        store.analyse(session)
        state.renew_version(session)
        audit.record(session, "import", str(folder))
        summary.patients = session.value("SELECT count(*) FROM patient_dimension")
        summary.facts_added = next(
            tally.loaded for tally in summary.sources if tally.source == "observation_fact"
        )
        if dry_run:
            session.rollback()
    return summary


class _Importer:
    def __init__(self, session: Session) -> None:
        self.session, self.bulk = session, Bulk(session)
        self.blobs = 0

    def copy(self, table: str, paths: list[Path], dialect: Dialect) -> Tally:
        tally = Tally(table.rpartition(".")[2])
        for path in paths:
            for chunk in tables.read(path, table, dialect):
                rows = (
                    self._without_blobs(chunk, BLOBS[table])
                    if table in BLOBS
                    else _history(table, chunk)
                )
                tally.loaded += len(rows)
                tally.unchanged += len(chunk) - len(rows)
                (self.session if table.startswith("qt_") else self.bulk).copy(table, rows)
        return tally

    def _without_blobs(self, chunk: pl.DataFrame, blob: str) -> pl.DataFrame:
        """A blob's row gets a negative number, which no row of a source can have."""
        has = pl.col(blob).is_not_null()
        chunk = chunk.with_columns(
            row_num=pl.when(has).then(-(has.cum_sum().cast(pl.Int64) + self.blobs))
        )
        self.blobs += chunk[blob].count()
        texts = chunk.filter(has).select(
            "patient_num", "row_num", sourcesystem_cd=pl.lit(blob), text=blob
        )
        self.bulk.copy("identity.report", texts)
        return chunk.drop(blob, *([] if "concept_cd" in chunk.columns else ["row_num"]))


def _history(table: str, chunk: pl.DataFrame) -> pl.DataFrame:
    """Of past queries, the definitions and the sets are kept. The messages around them hold
    passwords and hospital ids, and researchers can read these tables."""
    if table == "qt_query_master":
        definitions = pl.Series(map(_definition, chunk["request_xml"]), dtype=pl.String)
        return chunk.drop("i2b2_request_xml", "pm_xml", "generated_sql").with_columns(
            request_xml=definitions
        )
    if "status_type_id" in chunk.columns:
        chunk = chunk.drop("message").with_columns(status_type_id=FINISHED)
    return (
        chunk.filter(pl.col("result_type_id").is_in([1, 2]))
        if "result_type_id" in chunk.columns
        else chunk
    )


def _definition(xml: str | None) -> str | None:
    try:
        text = definitions.of_xml(xml or "").text
    except InputError:  # a plug-in's request
        return None
    return None if re.search(r"(?i)>\s*(?:patient|encounter):(?!hive:)", text) else text
