-- A specimen that any row says is gone is not available. Otherwise precedence decides.
INSERT INTO specimen (
    patient_num, specimen_num, parent_num, level, material, preservation, amount, unit,
    availability, collected_date, date_kind, sourcesystem_cd, upload_id)
SELECT DISTINCT ON (patient_num, specimen_num)
    patient_num, specimen_num, parent_num, level, material, preservation, amount, unit,
    availability, collected_date, date_kind, sourcesystem_cd, upload_id
FROM touched
JOIN identity.specimen_statement USING (patient_num)
JOIN data_source USING (sourcesystem_cd)
ORDER BY patient_num, specimen_num, availability NOT IN ('shipped', 'exhausted'), precedence,
         availability, amount, collected_date, material, preservation, level
