"""Names a feed's code by its display text once enough patients share that text.

Senders type names and record numbers into it, so until then the code is its own name.
"""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from etl.config.messages import MAIN
from etl.load.text_values import least_patients
from etl.messages.codes import LOCAL, PREFERENCE
from warehouse.cohort import sets
from warehouse.cohort.postings import PAIRS
from warehouse.ontology import store, systems
from warehouse.ontology.terms import Term, qualified_terms
from warehouse.session import Session

# The others bring names of their own.
UNNAMED_SYSTEMS = {LOCAL, *PREFERENCE} - {systems.ICD10, systems.ICDO3}
# A common code is judged by this many times `min_patients`, so that a night's work stays small.
SAMPLE = 20
HOLDERS = {
    "code": pl.String,
    "patient_num": pl.Int32,
    "row_num": pl.Int64,
    "source": pl.String,
}


def review(session: Session, ledger: Session, concepts: Collection[str]) -> None:
    """Settle the names of these concepts. `ledger` sees the sources' stored rows."""
    parts = session.records(
        """SELECT name, source_num, columns, mapping #>> '{source,part}' AS part
           FROM identity.source WHERE mapping #>> '{source,part}' IS NOT NULL"""
    )
    if not parts:
        return
    terms = store.fetch(session, session.column(CONCERNED, [list(concepts), list(UNNAMED_SYSTEMS)]))
    least = least_patients(session)
    holders = _some_holders(session, list(terms), SAMPLE * least)
    texts = pl.concat(
        _texts(session, ledger, part["source_num"], part["columns"], own)
        for part in parts
        if part["part"] == MAIN
        for own in [holders.filter(source=part["name"])]
    )
    shared = dict(
        holders.join(texts, "row_num")
        .group_by("code", "name")
        .agg(pl.col("patient_num").n_unique())
        .filter(pl.col("patient_num") >= least)
        .sort("patient_num", "name")
        .select("code", "name")
        .rows()
    )
    of_feeds = pl.col("source").is_in([part["name"] for part in parts]).fill_null(False)
    of_tables = set(holders.filter(~of_feeds)["code"])
    renamed = []
    for term in (term for term in terms.values() if not term.about):
        bare = term.code.partition(":")[2]
        name = shared.get(term.code, bare)
        # A table's name for the code is the steward's choice.
        if name != term.name and (term.name == bare or term.code not in of_tables):
            renamed.append(replace(term, name=name))
    _rename(session, renamed, terms.values())


def _some_holders(session: Session, codes: list[str], most: int) -> pl.DataFrame:
    """One fact for each of a code's first patients."""
    postings = session.rows(
        """SELECT concept_cd, substring(patients FOR 4 * %s) FROM concept_patients
           WHERE concept_cd = ANY (%s)""",
        [most, codes],
    )
    pairs = [(code, int(one)) for code, own in postings for one in sets.from_bytes(own)]
    session.stage("sampled", pl.DataFrame(pairs, PAIRS, orient="row"))
    return session.frame(THEIR_FACTS, HOLDERS, [codes])


def _texts(
    session: Session, ledger: Session, source_num: int, columns: list[str], holders: pl.DataFrame
) -> pl.DataFrame:
    records = session.column(
        "SELECT record_num FROM identity.patient_mapping WHERE patient_num = ANY (%s::int[])",
        [holders["patient_num"].unique().to_list()],
    )
    return ledger.frame(
        """SELECT row_num, split_part(cells, chr(31), %s) FROM identity.source_row
           WHERE source_num = %s AND record_num = ANY (%s::int[])
             AND row_num IN (SELECT unnest(%s::bigint[]))""",
        {"row_num": pl.Int64, "name": pl.String},
        [columns.index("name") + 1, source_num, records, holders["row_num"].to_list()],
    ).filter(pl.col("name") != "")


def _rename(session: Session, renamed: list[Term], known: Collection[Term]) -> None:
    by_code = {term.code: term for term in renamed}
    renamed = renamed + [
        qualified_terms(by_code[term.about], term.assertion)[-1]
        for term in known
        if term.about and term.assertion and term.about in by_code
    ]
    # Only a declared term replaces what is there.
    store.save(session, (replace(term, declared=True) for term in renamed))
    session.execute(
        "UPDATE term SET declared = false WHERE code = ANY (%s)", [[term.code for term in renamed]]
    )


# The codes, with the terms for their being denied or doubted.
CONCERNED = """
WITH own AS (
    SELECT code FROM term
    WHERE code IN (SELECT coalesce(about, code) FROM term WHERE code = ANY (%s))
      AND NOT declared AND variable IS NULL AND code LIKE '%%:%%'
      AND split_part(code, ':', 1) = ANY (%s)
)
SELECT code FROM own UNION SELECT t.code FROM term t JOIN own ON t.about = own.code
"""
THEIR_FACTS = """
SELECT coalesce(about, code), patient_num, row_num, sourcesystem_cd
FROM sampled s JOIN term ON code = s.concept_cd, LATERAL (
    SELECT row_num, sourcesystem_cd FROM observation_fact
    WHERE patient_num = s.patient_num AND concept_cd = s.concept_cd LIMIT 1
) f
UNION ALL
SELECT DISTINCT ON (concept_cd, patient_num) concept_cd, patient_num, row_num, sourcesystem_cd
FROM identity.withheld_fact WHERE concept_cd = ANY (%s)
"""
