"""Keeps text out of the star unless it is listed, or enough patients share it.

A value's facts are either all in the star or all in `identity.withheld_fact`, and move between
the two as the number of patients who share the value changes.
"""

from collections.abc import Collection

import polars as pl

from warehouse.cohort.postings import PAIRS, Changes
from warehouse.ontology import store
from warehouse.ontology.variables import value_term
from warehouse.session import Session

WITHHELD = "identity.withheld_fact"
VALUE = ["concept_cd", "tval_char"]


def least_patients(session: Session) -> int:
    return int(
        session.value("SELECT max((mapping ->> 'min_patients')::int) FROM identity.source") or 0
    )


def sort_out(
    session: Session, facts: pl.DataFrame, least: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts that may go to the star at once, and those that must wait for `review`."""
    if "listed" not in facts.columns:
        return facts, facts.clear()
    texts = facts.drop_nulls("listed")
    session.stage(
        "seen", texts.group_by(VALUE).agg(pl.col("variable").first(), pl.col("listed").any())
    )
    session.later(
        """INSERT INTO identity.text_value AS old SELECT * FROM seen
           ON CONFLICT (concept_cd, tval_char) DO UPDATE SET listed = excluded.listed
           WHERE old.listed <> excluded.listed"""
    )
    facts = facts.drop("variable")
    if texts["listed"].all():
        return facts.drop("listed"), facts.drop("listed").clear()
    rare = facts.select(~pl.col("listed") & (pl.col("patient_num").n_unique().over(VALUE) < least))
    withheld = rare.to_series().fill_null(False)
    return facts.drop("listed").filter(~withheld), facts.drop("listed").filter(withheld)


def review(session: Session, concepts: Collection[str]) -> None:
    """Settle the values of these concepts, and their terms."""
    codes = {"codes": list(concepts), "least": least_patients(session)}
    if session.value(ANY_UNLISTED, codes):
        session.execute(JUDGE, codes)
        moves = Changes()
        moves.came(
            session.frame(MOVE.format(origin=WITHHELD, target="observation_fact"), PAIRS, [True])
        )
        moves.went(
            session.frame(MOVE.format(origin="observation_fact", target=WITHHELD), PAIRS, [False])
        )
        moves.apply(session)
        values = session.rows(
            "SELECT variable, tval_char FROM verdict WHERE released AND variable IS NOT NULL"
        )
        variables = store.fetch(session, {variable for variable, _ in values})
        store.save(session, (value_term(variables[code], value) for code, value in values))
        session.execute("DROP TABLE verdict")
    session.execute(FORGET, codes)
    store.prune(session, concepts)


ANY_UNLISTED = """
SELECT EXISTS (SELECT FROM identity.text_value WHERE concept_cd = ANY (%(codes)s) AND NOT listed)
    OR EXISTS (SELECT FROM identity.withheld_fact WHERE concept_cd = ANY (%(codes)s))
"""
JUDGE = """
CREATE TEMPORARY TABLE verdict AS
WITH doubtful AS (
    SELECT ARRAY(SELECT DISTINCT concept_cd FROM identity.text_value
                 WHERE concept_cd = ANY (%(codes)s) AND NOT listed) AS codes
), holder AS (
    SELECT concept_cd, tval_char, patient_num FROM observation_fact
    WHERE concept_cd = ANY ((SELECT codes FROM doubtful)::text[]) AND valtype_cd = 'T'
    UNION
    SELECT concept_cd, tval_char, patient_num FROM identity.withheld_fact
    WHERE concept_cd = ANY (%(codes)s)
)
SELECT concept_cd, tval_char, variable, listed OR count >= %(least)s AS released
FROM (SELECT concept_cd, tval_char, count(*) FROM holder GROUP BY 1, 2) counted
JOIN identity.text_value USING (concept_cd, tval_char);
ANALYZE verdict
"""
MOVE = """
WITH taken AS (
    DELETE FROM {origin} f USING verdict v
    WHERE f.concept_cd = v.concept_cd AND f.tval_char = v.tval_char AND f.valtype_cd = 'T'
      AND v.released = %s
    RETURNING f.*
)
INSERT INTO {target} SELECT * FROM taken ORDER BY patient_num RETURNING concept_cd, patient_num
"""
# Text that no fact has any longer may have been a withdrawn patient's.
FORGET = """
DELETE FROM identity.text_value v
WHERE concept_cd = ANY (%(codes)s)
  AND NOT EXISTS (SELECT FROM identity.withheld_fact f
                  WHERE f.concept_cd = v.concept_cd AND f.tval_char = v.tval_char)
  AND NOT EXISTS (SELECT FROM observation_fact f
                  WHERE f.concept_cd = v.concept_cd AND f.tval_char = v.tval_char)
"""
