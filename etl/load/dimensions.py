"""Reconciles what rows say into one row for each patient, visit and specimen."""

import polars as pl

from etl.load.context import Run

OLDEST_AGE = 90


def reconcile(run: Run) -> None:
    # A visit or a specimen can be a patient's latest date.
    for dimension in ("visit", "specimen"):
        for patients in run.touched.get(dimension, []):
            run.touch("patient", patients)
    for dimension, table, statement in (
        ("report", "identity.reading", READINGS),
        ("visit", "visit_dimension", VISITS),
        ("specimen", "specimen", SPECIMENS),
        ("patient", "patient_dimension", PATIENTS),
    ):
        if dimension in run.touched:
            patients = pl.concat(run.touched[dimension]).unique().sort()
            run.session.stage("touched", patients.alias("patient_num").to_frame())
            if dimension != "report":
                run.session.execute(
                    f"DELETE FROM {table} d USING touched t WHERE d.patient_num = t.patient_num"
                )
                run.bulk.prepare(table, len(patients))
            run.session.execute(statement, {"run": run.number, "oldest": OLDEST_AGE})
            run.bulk.finish(table)


READINGS = """
DELETE FROM identity.reading r USING touched t
WHERE r.patient_num = t.patient_num AND NOT EXISTS (
    SELECT FROM identity.report WHERE patient_num = r.patient_num AND digest = r.digest)
"""

# Where rows disagree, the source with precedence wins, and then the row that tells most.
VISITS = """
INSERT INTO visit_dimension (
    patient_num, encounter_num, start_date, end_date, inout_cd, location_cd, length_of_stay,
    date_kind, sourcesystem_cd, upload_id)
SELECT DISTINCT ON (patient_num, encounter_num)
    patient_num, encounter_num, start_date, end_date, inout_cd, location_cd, length_of_stay,
    date_kind, sourcesystem_cd, upload_id
FROM touched JOIN identity.visit_statement USING (patient_num) JOIN data_source USING (sourcesystem_cd)
ORDER BY patient_num, encounter_num, precedence, end_date DESC NULLS LAST, start_date, inout_cd, location_cd
"""

# A specimen that any row says is gone is not available.
SPECIMENS = """
INSERT INTO specimen (
    patient_num, specimen_num, parent_num, level, material, preservation, amount, unit,
    availability, collected_date, date_kind, sourcesystem_cd, upload_id)
SELECT DISTINCT ON (patient_num, specimen_num)
    patient_num, specimen_num, parent_num, level, material, preservation, amount, unit,
    availability, collected_date, date_kind, sourcesystem_cd, upload_id
FROM touched JOIN identity.specimen_statement USING (patient_num) JOIN data_source USING (sourcesystem_cd)
ORDER BY patient_num, specimen_num, availability NOT IN ('shipped', 'exhausted'), precedence,
         availability, amount, collected_date, material, preservation, level
"""

# A death wins, and so does the latest contact. A patient's dates are all of one kind. The age is
# that at the last known date: one that went by today's date would give the shift away.
PATIENTS = """
INSERT INTO patient_dimension (
    patient_num, vital_status_cd, birth_date, death_date, sex_cd, age_in_years_num, race_cd,
    sourcesystem_cd, upload_id, date_kind, index_date, age_at_index, last_contact_date)
WITH known AS (
    SELECT patient_num FROM touched t
    WHERE EXISTS (SELECT FROM identity.patient_mapping WHERE record_num = t.patient_num
                  AND patient_num = t.patient_num AND registered)
), said AS (
    SELECT s.*, precedence, first_value(date_kind) OVER (
        PARTITION BY patient_num
        ORDER BY index_date IS NULL, coalesce(death_date, last_contact_date, birth_date) IS NULL, date_kind
    ) AS kind
    FROM touched JOIN identity.patient_statement s USING (patient_num)
    JOIN data_source USING (sourcesystem_cd)
), stated AS (
    SELECT patient_num, bool_or(dead OR death_date IS NOT NULL OR NULL) AS died,
           bool_or(NOT dead OR last_contact_date IS NOT NULL) AS alive,
           min(kind) FILTER (
               WHERE coalesce(index_date, death_date, last_contact_date, birth_date) IS NOT NULL) AS kind,
           min(index_date) FILTER (WHERE date_kind = kind) AS index_date,
           max(last_contact_date) FILTER (WHERE date_kind = kind) AS last_contact_date,
           (array_agg(death_date ORDER BY precedence, death_date)
               FILTER (WHERE date_kind = kind AND death_date IS NOT NULL))[1] AS death_date,
           (array_agg(birth_date ORDER BY precedence, birth_date)
               FILTER (WHERE date_kind = kind AND birth_date IS NOT NULL))[1] AS birth_date,
           (array_agg(age_at_index ORDER BY precedence, age_at_index)
               FILTER (WHERE age_at_index IS NOT NULL))[1] AS age_at_index,
           (array_agg(sex_cd ORDER BY precedence, sex_cd) FILTER (WHERE sex_cd IS NOT NULL))[1] AS sex_cd,
           (array_agg(race_cd ORDER BY precedence, race_cd) FILTER (WHERE race_cd IS NOT NULL))[1] AS race_cd,
           (array_agg(sourcesystem_cd ORDER BY precedence))[1] AS source,
           max(upload_id) AS upload_id
    FROM said GROUP BY patient_num
), dated AS MATERIALIZED (
    SELECT k.patient_num, s.died, s.alive, s.death_date, s.birth_date, s.age_at_index, s.sex_cd,
           s.race_cd, s.source, s.upload_id, t.kind,
           coalesce(s.index_date, CASE WHEN t.kind = 'R' THEN timestamp '1900-01-01' ELSE f.cancer END)
               AS index_date,
           coalesce(greatest(s.last_contact_date, v.latest), t.latest) AS last_contact_date,
           greatest(s.index_date, s.death_date, s.last_contact_date, v.latest, t.latest, (
               SELECT max(collected_date) FROM specimen
               WHERE patient_num = k.patient_num AND date_kind = t.kind)) AS latest
    FROM known k LEFT JOIN stated s USING (patient_num)
    CROSS JOIN LATERAL (
        SELECT max(greatest(start_date, end_date)) FILTER (WHERE date_kind = 'C') AS calendar,
               max(greatest(start_date, end_date)) FILTER (WHERE date_kind = 'R') AS relative,
               min(start_date) FILTER (
                   WHERE date_kind = 'C' AND concept_cd >= 'ICD10:C' AND concept_cd < 'ICD10:D') AS cancer
        FROM observation_fact WHERE patient_num = k.patient_num) f
    CROSS JOIN LATERAL (
        SELECT kind, CASE kind WHEN 'R' THEN f.relative ELSE f.calendar END AS latest
        FROM (SELECT coalesce(s.kind, CASE WHEN f.calendar IS NULL AND f.relative IS NOT NULL
                                           THEN 'R' ELSE 'C' END) AS kind) chosen) t
    CROSS JOIN LATERAL (
        SELECT max(greatest(start_date, end_date)) AS latest FROM visit_dimension
        WHERE patient_num = k.patient_num AND date_kind = t.kind) v
)
SELECT patient_num,
       CASE WHEN death_date IS NOT NULL THEN 'Y' WHEN died THEN 'Z' WHEN alive THEN 'N' ELSE 'U' END,
       CASE WHEN age(latest, birth_date) >= make_interval(years => %(oldest)s)
            THEN date_trunc('day', latest) - make_interval(years => %(oldest)s)
            WHEN latest IS NOT NULL THEN birth_date END,
       death_date, sex_cd,
       capped_age(extract(year FROM age(coalesce(death_date, latest), birth_date)), %(oldest)s),
       race_cd, source, coalesce(upload_id, %(run)s),
       CASE WHEN coalesce(latest, index_date) IS NULL THEN 'U' ELSE kind END,
       index_date,
       capped_age(coalesce(age_at_index, extract(year FROM age(index_date, birth_date))), %(oldest)s),
       CASE WHEN last_contact_date > death_date THEN death_date ELSE last_contact_date END
FROM dated ORDER BY patient_num
"""
