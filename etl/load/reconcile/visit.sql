-- Where rows disagree, the source with precedence wins, and then the row that tells most.
INSERT INTO visit_dimension (
    patient_num, encounter_num, start_date, end_date, inout_cd, location_cd, length_of_stay,
    date_kind, sourcesystem_cd, upload_id)
SELECT patient_num, encounter_num, coalesce(start_date, began), end_date, inout_cd, location_cd,
       coalesce(length_of_stay, end_date::date - began::date), date_kind, sourcesystem_cd, upload_id
FROM (
    SELECT DISTINCT ON (patient_num, encounter_num) s.*,
        -- A message of discharge need not repeat the admission.
        CASE WHEN start_date IS NULL AND end_date IS NOT NULL THEN (
            SELECT min(start_date) FROM identity.visit_statement o
            WHERE o.patient_num = s.patient_num AND o.encounter_num = s.encounter_num
              AND o.date_kind = s.date_kind) END AS began
    FROM touched
    JOIN identity.visit_statement s USING (patient_num)
    JOIN data_source USING (sourcesystem_cd)
    ORDER BY patient_num, encounter_num, precedence, end_date DESC NULLS LAST, start_date, inout_cd,
             location_cd
) chosen
