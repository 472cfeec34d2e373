"""What the steward can ask about loads, and can do about single patients."""

from datetime import date

from etl.load import tombstones
from etl.load.tombstones import Tombstone
from etl.load.withdrawal import commit_withdrawals
from etl.messages.people import Authorities
from warehouse import audit
from warehouse.database import Database
from warehouse.errors import InputError, suggestion
from warehouse.lock import begin_writing, is_locked, take_lock
from warehouse.queries import Rows, fetch
from warehouse.session import Session

COUNTS = ("read", "loaded", "unchanged", "waiting", "rejected", "without_consent", "removed")


def status(session: Session, runs: int) -> Rows:
    """The latest runs: a row for each source, or one for a run that did not finish."""
    counts = ", ".join(f"(s ->> '{name}')::bigint AS {name}" for name in COUNTS)
    return fetch(
        session,
        f"""SELECT run_num AS run, date_trunc('second', started) AS started,
                   round(extract(epoch FROM finished - started), 1)::float8 AS seconds,
                   CASE WHEN outcome = 'running' AND NOT %s THEN 'interrupted' ELSE outcome END AS outcome,
                   s ->> 'source' AS source, {counts},
                   CASE WHEN outcome <> 'done' THEN message END AS message
            FROM (SELECT * FROM identity.run ORDER BY run_num DESC LIMIT %s) run
            LEFT JOIN jsonb_array_elements(sources) WITH ORDINALITY AS listed (s, place) ON true
            ORDER BY run_num DESC, place""",
        [is_locked(session), runs],
    )


def rejects(session: Session, source: str | None) -> Rows:
    return _about(
        session,
        source,
        """SELECT sourcesystem_cd AS source, path AS file, line AS row, column_name AS column, reason
           FROM identity.row_problem JOIN identity.source_file USING (file_num)
           WHERE reason IS NOT NULL AND sourcesystem_cd = ANY (%(sources)s)
           ORDER BY 1, 2, 3, 4""",
    )


def waiting(session: Session, source: str | None) -> Rows:
    return _about(
        session,
        source,
        """SELECT s.name AS source, patient_ide AS record,
                  CASE WHEN (mapping ->> 'needs_consent')::boolean AND consent <> 'given'
                       THEN CASE WHEN EXISTS (
                           SELECT FROM identity.source_row own JOIN identity.source p USING (source_num)
                           WHERE own.record_num = m.record_num AND p.mapping -> 'source' ? 'patients')
                           THEN 'consent' ELSE 'patient and consent' END
                       ELSE 'patient' END AS waits_for,
                  path AS file, min(line) AS first_row, count(*) AS rows
           FROM identity.patient_mapping m
           JOIN identity.source_row r USING (record_num)
           JOIN identity.source s USING (source_num)
           JOIN identity.source_file USING (file_num)
           WHERE NOT (registered AND consent = 'given') AND s.name = ANY (%(sources)s)
             AND (NOT registered OR (mapping ->> 'needs_consent')::boolean)
             AND NOT EXISTS (SELECT FROM identity.row_problem
                             WHERE row_num = r.row_num AND reason IS NOT NULL)
           GROUP BY s.source_num, patient_ide, m.record_num, consent, path ORDER BY 1, 4, 5""",
    )


def values(session: Session, source: str | None) -> Rows:
    """Values that did not reach the star, the commonest first."""
    return _about(
        session,
        source,
        """SELECT sourcesystem_cd AS source, column_name AS field, value, count(*) AS rows,
                  'no map knows it' AS why
           FROM identity.row_problem
           WHERE value IS NOT NULL AND sourcesystem_cd = ANY (%(sources)s) GROUP BY 1, 2, 3
           UNION ALL
           SELECT sourcesystem_cd, coalesce(variable, concept_cd), tval_char, count(*),
                  'too few patients share it'
           FROM identity.withheld_fact JOIN identity.text_value USING (concept_cd, tval_char)
           WHERE sourcesystem_cd = ANY (%(sources)s) GROUP BY 1, 2, 3
           ORDER BY 4 DESC, 1, 2, 3""",
    )


def disagreements(session: Session, source: str | None) -> Rows:
    """Where a report gives a value that agrees with none that the patient's tables state.
    T2 agrees with T2a. Tumours of different sides or episodes are not compared, nor two derived
    values."""
    return _about(
        session,
        source,
        """WITH valued AS NOT MATERIALIZED (
               SELECT f.*, coalesce(t.variable, t.code) AS variable,
                      CASE valtype_cd WHEN 'T' THEN tval_char ELSE concat_ws(
                          ' ', nullif(comparator_sign(tval_char), '='), nval_num::float8,
                          'to ' || nval_high::float8) END AS shown
               FROM observation_fact f JOIN term t ON t.code = concept_cd
               WHERE valtype_cd IN ('N', 'T')
           ), compared AS (
               SELECT r.patient_num, r.row_num, r.variable, r.shown, r.derived, r.span_start, r.span_end,
                      string_agg(DISTINCT s.shown, ', ') AS stated,
                      string_agg(DISTINCT s.sourcesystem_cd, ', ') AS sources
               FROM valued r JOIN valued s USING (patient_num, variable)
               WHERE r.span_start IS NOT NULL AND s.span_start IS NULL
                 AND NOT (r.derived AND s.derived) AND r.sourcesystem_cd = ANY (%(sources)s)
                 AND (r.tumour_side <> s.tumour_side OR r.tumour_episode <> s.tumour_episode) IS NOT TRUE
               GROUP BY 1, 2, 3, 4, 5, 6, 7
               HAVING NOT bool_or(CASE
                   WHEN r.valtype_cd = 'T' THEN r.concept_cd = s.concept_cd OR EXISTS (
                       SELECT FROM term_closure WHERE (ancestor, descendant)
                           IN ((r.concept_cd, s.concept_cd), (s.concept_cd, r.concept_cd)))
                   WHEN s.tval_char LIKE 'L%%' THEN r.nval_num <= s.nval_num
                   WHEN s.tval_char LIKE 'G%%'
                       THEN r.nval_num >= s.nval_num AND (r.nval_num > s.nval_high) IS NOT TRUE
                   ELSE r.nval_num = s.nval_num END)
           )
           SELECT patient_ide AS record, report_id AS report, variable, shown AS in_report, derived,
                  stated AS in_table, sources AS table_source,
                  substr(text, span_start + 1, least(span_end - span_start, 80)) AS words
           FROM compared c JOIN identity.report USING (patient_num, row_num)
           JOIN identity.patient_mapping m ON m.record_num = c.patient_num ORDER BY 1, 2, 3""",
    )


def withdraw_record(database: Database, record: str, authority: str | None) -> None:
    with database.steward() as session:
        take_lock(session)
        begin_writing(session)
        found = session.column(
            """SELECT patient_ide_source FROM identity.patient_mapping
               WHERE patient_ide = %s AND patient_ide_source = coalesce(%s, patient_ide_source)""",
            [record, authority and _our_name(session, authority)],
        )
        if len(found) != 1:
            raise InputError(
                f"That record number is known to {' and '.join(found)}. Choose with --authority."
                if found
                else "The warehouse has no such record number."
            )
        audit.record(session, "withdraw", None)
        tombstone = {tombstones.digest(found[0], record): Tombstone("withdrawn", date.today())}
        commit_withdrawals(database.home, session, tombstone)


def reinstate_record(session: Session, record: str, authority: str | None) -> None:
    take_lock(session)
    authorities = (
        [_our_name(session, authority)]
        if authority
        else session.column(
            "SELECT coalesce(mapping #>> '{source,authority}', 'hospital') FROM identity.source"
        )
    )
    if not tombstones.lift(session, {tombstones.digest(one, record) for one in authorities}):
        raise InputError("That record number has not been withdrawn.")
    audit.record(session, "reinstate", None)


def _our_name(session: Session, authority: str) -> str:
    """The steward may give an authority as a feed's sender spells it."""
    listed = session.column("SELECT mapping #> '{source,authorities}' FROM identity.source")
    named = {theirs: ours for own in listed for theirs, ours in (own or {}).items()}
    in_use = session.column("SELECT DISTINCT patient_ide_source FROM identity.patient_mapping")
    return authority if authority in in_use else Authorities(authority, named).ours(authority)


def _about(session: Session, source: str | None, query: str) -> Rows:
    names = session.column("SELECT name FROM identity.source")
    if source is not None and source not in names:
        raise InputError(f"There is no source '{source}'.{suggestion(source, names)}")
    return fetch(session, query, {"sources": [source] if source else names})
