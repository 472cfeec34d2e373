-- A death wins, and so does the latest contact; for the rest, precedence decides. A patient's
-- dates are all of one kind. The age is that at the last known date: one that went by today's
-- date would give the shift away.
INSERT INTO patient_dimension (
    patient_num, vital_status_cd, birth_date, death_date, sex_cd, age_in_years_num, race_cd,
    sourcesystem_cd, upload_id, date_kind, index_date, age_at_index, last_contact_date)
WITH known AS (
    SELECT patient_num FROM touched t
    WHERE EXISTS (SELECT FROM identity.patient_mapping
                  WHERE record_num = t.patient_num AND patient_num = t.patient_num AND registered)
), said AS (
    SELECT s.*, precedence, first_value(date_kind) OVER (
        PARTITION BY patient_num
        ORDER BY index_date IS NULL, coalesce(death_date, last_contact_date, birth_date) IS NULL,
                 date_kind
    ) AS kind
    FROM touched
    JOIN identity.patient_statement s USING (patient_num)
    JOIN data_source USING (sourcesystem_cd)
), stated AS (
    SELECT patient_num,
           bool_or(dead OR death_date IS NOT NULL) AS died,
           bool_or(NOT dead OR last_contact_date IS NOT NULL) AS alive,
           min(kind) FILTER (
               WHERE coalesce(index_date, death_date, last_contact_date, birth_date) IS NOT NULL
           ) AS kind,
           min(index_date) FILTER (WHERE date_kind = kind) AS index_date,
           max(last_contact_date) FILTER (WHERE date_kind = kind) AS last_contact_date,
           (array_agg(death_date ORDER BY precedence, death_date)
               FILTER (WHERE date_kind = kind AND death_date IS NOT NULL))[1] AS death_date,
           (array_agg(birth_date ORDER BY precedence, birth_date)
               FILTER (WHERE date_kind = kind AND birth_date IS NOT NULL))[1] AS birth_date,
           (array_agg(age_at_index ORDER BY precedence, age_at_index)
               FILTER (WHERE age_at_index IS NOT NULL))[1] AS age_at_index,
           (array_agg(sex_cd ORDER BY precedence, sex_cd)
               FILTER (WHERE sex_cd IS NOT NULL))[1] AS sex_cd,
           (array_agg(race_cd ORDER BY precedence, race_cd)
               FILTER (WHERE race_cd IS NOT NULL))[1] AS race_cd,
           min(sourcesystem_cd) AS source,
           max(upload_id) AS upload_id
    FROM said GROUP BY patient_num
), facts AS (
    SELECT patient_num,
           max(date) FILTER (WHERE date_kind = 'C') AS calendar,
           max(date) FILTER (WHERE date_kind = 'R') AS relative
    FROM ({fact_dates}) dates GROUP BY patient_num
), diagnosed AS (
    SELECT patient_num, min(start_date) AS cancer
    FROM stated RIGHT JOIN touched USING (patient_num) JOIN observation_fact USING (patient_num)
    WHERE date_kind = 'C' AND concept_cd LIKE %(cancer)s || '%%'
      AND (start_date < birth_date) IS NOT TRUE
    GROUP BY patient_num
), dated_patient AS MATERIALIZED (
    SELECT k.patient_num, s.died, s.alive, s.death_date, s.birth_date, s.age_at_index, s.sex_cd,
           s.race_cd, s.source, s.upload_id, t.kind,
           coalesce(s.index_date, CASE t.kind WHEN 'R' THEN timestamp '1900-01-01' ELSE cancer END)
               AS index_date,
           coalesce(greatest(s.last_contact_date, v.latest), t.latest) AS last_contact_date,
           greatest(s.index_date, s.death_date, s.last_contact_date, v.latest, t.latest, (
               SELECT max(collected_date) FROM specimen
               WHERE patient_num = k.patient_num AND date_kind = t.kind)) AS latest
    FROM known k
    LEFT JOIN stated s USING (patient_num)
    LEFT JOIN facts f USING (patient_num)
    LEFT JOIN diagnosed USING (patient_num)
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
       CASE WHEN latest IS NOT NULL AND birth_date IS NOT NULL
            THEN greatest(birth_date, date_trunc('day', latest) - make_interval(years => %(oldest)s))
            -- With no date to measure it against, an early one may be that of someone over 89.
            WHEN birth_date > now() - make_interval(years => %(oldest)s - 1) THEN birth_date
       END,
       death_date,
       sex_cd,
       capped_age(extract(year FROM age(coalesce(death_date, latest), birth_date)), %(oldest)s),
       race_cd,
       source,
       coalesce(upload_id, %(run)s),
       CASE WHEN coalesce(latest, index_date, birth_date) IS NULL THEN 'U' ELSE kind END,
       index_date,
       capped_age(coalesce(age_at_index, extract(year FROM age(index_date, birth_date))), %(oldest)s),
       CASE WHEN last_contact_date > death_date THEN death_date ELSE last_contact_date END
FROM dated_patient ORDER BY patient_num
