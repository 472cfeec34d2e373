"""Removes patients from every table."""

from collections.abc import Mapping
from pathlib import Path

from etl.load import code_names, text_values, tombstones
from etl.load.numbers import FIRST_NUMBER
from etl.load.tombstones import DIGEST_SQL, Tombstone
from warehouse import state
from warehouse.cohort.postings import PAIRS, Changes
from warehouse.session import Session

# Asked of the catalogue, so that a table added later cannot be forgotten.
PATIENT_TABLES = """
SELECT DISTINCT ON (attrelid) attrelid::regclass::text, attname
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
WHERE attname IN ('patient_num', 'record_num') AND relkind IN ('r', 'p') AND NOT relispartition
  AND relnamespace IN ('public'::regnamespace, 'identity'::regnamespace)
ORDER BY attrelid, attname
"""
# A query may have named the patient. No one has the number 0.
UNNAME = """
UPDATE identity.audit SET detail = regexp_replace(detail, %(numbers)s, '0', 'g')
WHERE detail ~ '[0-9]{9}' AND detail ~ %(numbers)s;
UPDATE qt_query_master SET generated_sql = regexp_replace(generated_sql, %(numbers)s, '0', 'g'),
                           request_xml = regexp_replace(request_xml, %(numbers)s, '0', 'g')
WHERE concat(generated_sql, request_xml) ~ '[0-9]{9}' AND concat(generated_sql, request_xml) ~ %(numbers)s
"""


def commit_withdrawals(home: Path, session: Session, new: Mapping[str, Tombstone]) -> int:
    count = withdraw(session, new)
    # Before and after: neither a kill nor a search under way may leave an index behind.
    state.delete_indexes(home)
    session.commit()
    state.delete_indexes(home)
    return count


def withdraw(session: Session, new: Mapping[str, Tombstone]) -> int:
    """Lay these tombstones, and remove everyone who has one. Returns how many patients that was."""
    tombstones.lay(session, new)
    records = session.rows(f"""
        SELECT record_num, patient_num, {DIGEST_SQL}, reason, decided_on
        FROM identity.patient_mapping JOIN (
            SELECT DISTINCT ON (patient_num) patient_num, reason, decided_on
            FROM identity.patient_mapping JOIN identity.tombstone ON digest = {DIGEST_SQL}
            ORDER BY patient_num, reason DESC
        ) leaving USING (patient_num)""")
    if not records:
        return 0
    # A merged patient's other record numbers go too.
    tombstones.lay(session, {key: Tombstone(reason, day) for _, _, key, reason, day in records})
    numbers = list({number for record in records for number in record[:2] if number is not None})
    random_numbers = [number for number in numbers if number >= FIRST_NUMBER] or [FIRST_NUMBER - 1]
    pairs = session.frame(
        """SELECT concept_cd, patient_num FROM observation_fact WHERE patient_num = ANY (%(n)s) UNION
           SELECT concept_cd, patient_num FROM identity.withheld_fact WHERE patient_num = ANY (%(n)s)""",
        PAIRS,
        {"n": numbers},
    )
    session.execute(
        """UPDATE identity.source s
           SET rows_stored = rows_stored - gone.count, rows_refused = rows_refused + gone.count
           FROM (SELECT source_num, count(*) FROM identity.source_row
                 WHERE record_num = ANY (%s) GROUP BY 1) gone
           WHERE s.source_num = gone.source_num""",
        [numbers],
    )
    for table, column in session.rows(PATIENT_TABLES):
        session.execute(f"DELETE FROM {table} WHERE {column} = ANY (%s)", [numbers])
    session.execute("SELECT recount_cohorts()")
    session.execute(UNNAME, {"numbers": rf"\m({'|'.join(map(str, random_numbers))})\M"})
    postings = Changes()
    postings.went(pairs)
    postings.apply(session)
    concepts = pairs["concept_cd"].unique().to_list()
    code_names.review(session, session, concepts)
    text_values.review(session, concepts)
    state.renew_version(session)
    return len({patient for _, patient, *_ in records})
