-- Where rows disagree, the source with precedence wins, and then the row that tells most.
INSERT INTO visit_dimension (
    patient_num, encounter_num, start_date, end_date, inout_cd, location_cd, length_of_stay,
    date_kind, sourcesystem_cd, upload_id)
SELECT DISTINCT ON (patient_num, encounter_num)
    patient_num, encounter_num, start_date, end_date, inout_cd, location_cd, length_of_stay,
    date_kind, sourcesystem_cd, upload_id
FROM touched
JOIN identity.visit_statement USING (patient_num)
JOIN data_source USING (sourcesystem_cd)
ORDER BY patient_num, encounter_num, precedence, end_date DESC NULLS LAST, start_date, inout_cd,
         location_cd
