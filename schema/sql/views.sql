-- Each fact with its name, and with the placeholders of i2b2's key turned back into NULL.
CREATE OR REPLACE VIEW fact AS
SELECT f.patient_num,
       f.concept_cd AS concept,
       t.name,
       coalesce(t.variable, f.concept_cd) AS variable,
       CASE WHEN f.valtype_cd = 'T' THEN f.tval_char END AS value,
       CASE WHEN f.valtype_cd = 'N' THEN comparator_sign(f.tval_char) END AS comparator,
       f.nval_num::float8 AS number,
       f.nval_high::float8 AS number_high,
       f.units_cd AS unit,
       CASE WHEN f.date_kind = 'C' THEN f.start_date END AS start_date,
       CASE WHEN f.date_kind = 'C' THEN f.end_date END AS end_date,
       CASE WHEN f.date_kind = p.date_kind THEN f.start_date::date - p.index_date::date END AS day,
       nullif(f.encounter_num, -1) AS encounter_num,
       f.tumour_site, f.tumour_side, f.tumour_episode, f.tumour_number,
       f.sourcesystem_cd AS source,
       f.span_start IS NOT NULL AS from_report,
       f.derived, f.derivation
FROM observation_fact f
LEFT JOIN term t ON t.code = f.concept_cd
LEFT JOIN patient_dimension p USING (patient_num)
WHERE f.modifier_cd = '@';

-- Each fact with its tumour. What a fact does not tell is filled in if the patient's other facts of
-- that episode agree on it. An episode that is not told is the primary one.
CREATE OR REPLACE VIEW tumour_fact AS
SELECT f.patient_num, f.encounter_num, f.concept_cd, f.provider_id, f.start_date, f.end_date,
       f.modifier_cd, f.instance_num, f.valtype_cd, f.tval_char, f.nval_num, f.nval_high,
       f.valueflag_cd, f.units_cd, f.date_kind, f.sourcesystem_cd, f.row_num,
       coalesce(f.tumour_site, told.site) AS tumour_site,
       coalesce(f.tumour_side, told.side) AS tumour_side,
       coalesce(f.tumour_episode, 'primary') AS tumour_episode,
       coalesce(f.tumour_number, told.number) AS tumour_number
FROM observation_fact f, LATERAL (
    SELECT CASE WHEN min(tumour_site) = max(tumour_site) THEN min(tumour_site) END AS site,
           CASE WHEN min(tumour_side) = max(tumour_side) THEN min(tumour_side) END AS side,
           CASE WHEN min(tumour_number) = max(tumour_number) THEN min(tumour_number) END AS number
    FROM observation_fact o
    WHERE o.patient_num = f.patient_num
      AND coalesce(o.tumour_episode, 'primary') = coalesce(f.tumour_episode, 'primary')
) told;

-- Each patient under each concept: those recorded, and all that lie above them.
CREATE OR REPLACE VIEW patient_concept AS
SELECT DISTINCT f.patient_num, c.ancestor AS concept, f.sourcesystem_cd AS source
FROM observation_fact f
JOIN term_closure c ON c.descendant = f.concept_cd;

-- Each patient's values of each variable, in order. This is the rule for sources that disagree.
CREATE OR REPLACE VIEW ranked_value AS
SELECT f.patient_num,
       v.code AS variable,
       CASE WHEN f.valtype_cd = 'T' THEN f.tval_char END AS value,
       coalesce((f.nval_num + f.nval_high) / 2, f.nval_num)::float8 AS number,
       f.units_cd AS unit,
       f.concept_cd AS concept,
       f.sourcesystem_cd AS source,
       f.date_kind, f.start_date,
       row_number() OVER (
           PARTITION BY f.patient_num, v.code
           ORDER BY f.derived, f.span_start IS NOT NULL, s.precedence,
                    CASE v.pick WHEN 'highest' THEN -coalesce(f.nval_num, t.rank)
                                WHEN 'lowest' THEN coalesce(f.nval_num, t.rank) END,
                    f.date_kind,
                    CASE WHEN v.pick = 'last' THEN f.start_date END DESC,
                    f.start_date, coalesce(f.nval_num, t.rank) DESC NULLS LAST, f.tval_char
           ROWS UNBOUNDED PRECEDING) AS preference
FROM observation_fact f
JOIN term t ON t.code = f.concept_cd AND t.assertion = 'asserted'
JOIN term v ON v.code = coalesce(t.variable, t.code)
LEFT JOIN data_source s USING (sourcesystem_cd)
WHERE f.valtype_cd IN ('N', 'T') AND f.modifier_cd = '@'
  AND f.tumour_episode IS DISTINCT FROM 'recurrence';

CREATE OR REPLACE VIEW patient_value AS
SELECT patient_num, variable, value, number, unit, concept, source
FROM ranked_value WHERE preference = 1;

-- One row a patient. A time is NULL where its event is known to have happened but not when.
CREATE OR REPLACE VIEW patient AS
SELECT p.patient_num,
       p.sex_cd AS sex,
       p.race_cd AS race,
       p.age_at_index,
       CASE p.date_kind WHEN 'C' THEN 'calendar' WHEN 'R' THEN 'relative' END AS dates,
       p.index_date::date AS index_date,
       e.died,
       e.last_day AS survival_days,
       r.recurred,
       CASE WHEN followed THEN r.recurred IS TRUE OR e.died END AS recurrence_free_event,
       CASE WHEN r.recurred THEN r.day WHEN followed THEN e.last_day END AS recurrence_free_days
FROM patient_dimension p
-- Where no source records recurrences, nobody is known to be free of one.
CROSS JOIN (
    SELECT EXISTS (SELECT FROM term_closure JOIN concept_patients ON concept_cd = descendant
                   WHERE ancestor IN ('RECURRENCE', 'NOT:RECURRENCE') AND length(patients) > 0)
) recurrences (followed)
CROSS JOIN LATERAL (
    SELECT died, CASE WHEN died THEN p.death_date ELSE p.last_contact_date END::date
                 - p.index_date::date AS last_day
    FROM has_died(p.vital_status_cd, p.death_date) died
) e
LEFT JOIN (
    SELECT f.patient_num,
           bool_or(f.concept_cd <> 'NOT:RECURRENCE') AS recurred,
           min(f.start_date::date - d.index_date::date)
               FILTER (WHERE f.concept_cd <> 'NOT:RECURRENCE' AND f.date_kind = d.date_kind) AS day
    FROM observation_fact f
    JOIN patient_dimension d USING (patient_num)
    WHERE f.concept_cd = ANY (ARRAY(
        SELECT descendant::text FROM term_closure WHERE ancestor = 'RECURRENCE'
        UNION ALL SELECT 'NOT:RECURRENCE'))
    GROUP BY f.patient_num
) r USING (patient_num);

-- Each specimen with the sample that it came from. The depth limit stops a cycle in the source.
CREATE OR REPLACE VIEW patient_specimen AS
SELECT s.patient_num,
       'S' || s.specimen_num AS barcode,
       'S' || s.parent_num AS parent_barcode,
       s.level, s.material, s.preservation, s.amount::float8 AS amount, s.unit, s.availability,
       s.availability = 'available' AS available,
       'S' || root.specimen_num AS sample_barcode,
       root.material AS sample_material,
       CASE WHEN root.date_kind = 'C' THEN root.collected_date END AS collected_date,
       CASE WHEN root.date_kind = p.date_kind
            THEN root.collected_date::date - p.index_date::date END AS collected_day,
       s.specimen_num
FROM specimen s
LEFT JOIN patient_dimension p USING (patient_num)
LEFT JOIN LATERAL (
    WITH RECURSIVE line AS (
        SELECT s.specimen_num, s.parent_num, s.material, s.collected_date, s.date_kind, 0 AS depth
        UNION ALL
        SELECT up.specimen_num, up.parent_num, up.material, up.collected_date, up.date_kind,
               line.depth + 1
        FROM line JOIN specimen up ON up.specimen_num = line.parent_num
        WHERE line.depth < 8
    )
    SELECT * FROM line ORDER BY depth DESC LIMIT 1
) root ON true;

-- i2b2 lets queries share a name. The latest has it here.
CREATE OR REPLACE VIEW saved_master AS
SELECT DISTINCT ON (name) * FROM qt_query_master
WHERE delete_flag IS DISTINCT FROM 'Y' ORDER BY name, query_master_id DESC;

CREATE OR REPLACE VIEW saved_cohort AS
SELECT m.name, m.query_master_id AS masterid, r.result_instance_id, r.real_set_size AS patients,
       r.start_date AS saved, m.user_id AS owner,
       CASE WHEN request_xml IS NOT NULL THEN 'i2b2' WHEN expression IS NOT NULL THEN 'expression'
            ELSE 'sql' END AS kind,
       coalesce(request_xml, expression, generated_sql) AS definition
FROM saved_master m
LEFT JOIN LATERAL (
    SELECT r.* FROM qt_query_instance JOIN qt_query_result_instance r USING (query_instance_id)
    WHERE query_master_id = m.query_master_id AND result_type_id = 1
    ORDER BY result_instance_id DESC LIMIT 1
) r ON true;

CREATE OR REPLACE VIEW cohort_member AS
SELECT c.name AS cohort, s.patient_num
FROM saved_cohort c JOIN qt_patient_set_collection s USING (result_instance_id)
WHERE EXISTS (SELECT FROM patient_dimension p WHERE p.patient_num = s.patient_num);
