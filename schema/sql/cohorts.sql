-- Researchers cannot write to the patient-set tables, so that none can spoil another's cohort or
-- hold a lock that stops the load. They go through these functions.

-- The id of the caller's cohort of this name, if there is one.
CREATE OR REPLACE FUNCTION own_cohort(cohort text) RETURNS integer
LANGUAGE plpgsql SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    master qt_query_master;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext(cohort));
    SELECT * INTO master FROM saved_master WHERE name = cohort;
    -- A query that was imported belongs to no login here, and is anyone's.
    IF master.group_id = 'oncochart' AND master.user_id <> left(session_user, 50) THEN
        RAISE EXCEPTION USING ERRCODE = 'OC001',
            MESSAGE = format('The cohort %L is someone else''s.', cohort);
    END IF;
    RETURN master.query_master_id;
END $$;

-- Saving under a name again replaces the members, and keeps the cohort's `masterid`.
CREATE OR REPLACE FUNCTION save_cohort(
    cohort text, members integer[], statement text DEFAULT NULL,
    in_words text DEFAULT NULL, in_xml text DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    who text := left(session_user, 50);
    id integer := own_cohort(cohort);
    saved integer;
BEGIN
    IF length(trim(cohort)) = 0 OR length(cohort) > 250 THEN
        RAISE EXCEPTION USING ERRCODE = 'OC001',
            MESSAGE = 'A cohort''s name needs 1 to 250 characters.';
    END IF;
    IF id IS NULL THEN
        INSERT INTO qt_query_master (name, user_id, group_id, create_date, delete_flag)
        VALUES (cohort, who, 'oncochart', now(), 'N') RETURNING query_master_id INTO id;
    END IF;
    UPDATE qt_query_master SET generated_sql = statement, expression = in_words, request_xml = in_xml
    WHERE query_master_id = id;
    DELETE FROM qt_query_instance WHERE query_master_id = id AND group_id = 'oncochart';
    INSERT INTO qt_query_instance
        (query_master_id, user_id, group_id, start_date, end_date, delete_flag, status_type_id)
    VALUES (id, who, 'oncochart', now(), now(), 'N', 6) RETURNING query_instance_id INTO id;
    INSERT INTO qt_query_result_instance
        (query_instance_id, result_type_id, start_date, end_date, status_type_id, delete_flag)
    VALUES (id, 1, now(), now(), 3, 'N') RETURNING result_instance_id INTO id;
    INSERT INTO qt_patient_set_collection (result_instance_id, set_index, patient_num)
    SELECT id, row_number() OVER (ORDER BY patient_num), patient_num
    FROM patient_dimension WHERE patient_num IN (SELECT unnest(members));
    GET DIAGNOSTICS saved = ROW_COUNT;
    UPDATE qt_query_result_instance SET set_size = saved, real_set_size = saved
    WHERE result_instance_id = id;
    RETURN saved;
END $$;

CREATE OR REPLACE FUNCTION delete_cohort(cohort text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    id integer := own_cohort(cohort);
BEGIN
    DELETE FROM qt_query_master WHERE query_master_id = id;
END $$;

CREATE OR REPLACE FUNCTION recount_cohorts() RETURNS void LANGUAGE sql AS $$
    UPDATE qt_query_result_instance r SET set_size = counted.size, real_set_size = counted.size
    FROM (SELECT result_instance_id, count(s.patient_num) AS size
          FROM qt_query_result_instance
          LEFT JOIN qt_patient_set_collection s USING (result_instance_id)
          WHERE result_type_id = 1 GROUP BY 1) counted
    WHERE r.result_instance_id = counted.result_instance_id AND r.real_set_size <> counted.size
$$;
