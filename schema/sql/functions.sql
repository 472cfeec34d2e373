-- The code of the term with this code, name or synonym. A slip is an error, never an empty cohort.
CREATE OR REPLACE FUNCTION term_code(wanted text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    matches text[];
BEGIN
    IF EXISTS (SELECT FROM term WHERE code = wanted) THEN
        RETURN wanted;
    END IF;
    SELECT array_agg(code ORDER BY code) INTO matches
    FROM term
    WHERE lower(wanted) IN (lower(code), lower(name))
       OR lower(wanted) IN (SELECT lower(synonym) FROM unnest(synonyms) synonym);
    IF cardinality(matches) = 1 THEN
        RETURN matches[1];
    END IF;
    RAISE EXCEPTION USING ERRCODE = 'OC001', MESSAGE = format(
        CASE WHEN matches IS NULL THEN 'No term in this warehouse is called %L.%s'
             ELSE 'Several terms are called %L.%s' END,
        wanted,
        (SELECT ' Candidates: ' || string_agg(format('%s (%s)', code, name), '; ')
         FROM (SELECT code, name FROM term
               WHERE assertion = 'asserted' AND coalesce(
                   code = ANY (matches),
                   strpos(lower(code || ' ' || name), lower(wanted)) > 0
                   OR lower(variable) = lower(split_part(wanted, ':', 1)))
               ORDER BY length(name), code LIMIT 8) near));
END $$;

CREATE OR REPLACE FUNCTION patients_with(concept text, source text DEFAULT NULL)
RETURNS TABLE (patient_num integer)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    top text := term_code(concept);
BEGIN
    IF source IS NOT NULL AND NOT EXISTS (SELECT FROM data_source WHERE sourcesystem_cd = source)
    THEN
        RAISE EXCEPTION USING ERRCODE = 'OC001', MESSAGE = format(
            'No source is called %L. The sources are: %s', source,
            (SELECT string_agg(sourcesystem_cd, ', ' ORDER BY precedence) FROM data_source));
    END IF;
    RETURN QUERY
    SELECT DISTINCT f.patient_num
    FROM observation_fact f
    JOIN term_closure c ON c.descendant = f.concept_cd
    WHERE c.ancestor = top AND (source IS NULL OR f.sourcesystem_cd = source);
END $$;

-- Researchers cannot write to the patient-set tables, so that none can spoil another's cohort
-- or hold a lock that stops the load. They save through this function.
CREATE OR REPLACE FUNCTION save_cohort(cohort text, members integer[], statement text DEFAULT NULL)
RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    who text := left(session_user, 50);
    id integer;
    saved integer;
BEGIN
    IF length(trim(cohort)) NOT BETWEEN 1 AND 250 THEN
        RAISE EXCEPTION USING ERRCODE = 'OC001',
            MESSAGE = 'A cohort''s name needs 1 to 250 characters.';
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext(cohort));
    IF EXISTS (SELECT FROM qt_query_master WHERE name = cohort AND user_id <> who) THEN
        RAISE EXCEPTION USING ERRCODE = 'OC001',
            MESSAGE = format('The cohort %L is someone else''s. Choose another name.', cohort);
    END IF;
    DELETE FROM qt_query_master WHERE name = cohort;
    INSERT INTO qt_query_master (name, user_id, group_id, create_date, delete_flag, generated_sql)
    VALUES (cohort, who, 'oncochart', now(), 'N', statement) RETURNING query_master_id INTO id;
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

CREATE OR REPLACE FUNCTION recount_cohorts() RETURNS void LANGUAGE sql AS $$
    UPDATE qt_query_result_instance r SET set_size = counted.size, real_set_size = counted.size
    FROM (SELECT result_instance_id, count(s.patient_num) AS size
          FROM qt_query_result_instance
          LEFT JOIN qt_patient_set_collection s USING (result_instance_id)
          WHERE result_type_id = 1 GROUP BY 1) counted
    WHERE r.result_instance_id = counted.result_instance_id AND r.real_set_size <> counted.size
$$;

-- Not `least`, which would turn an unknown age into the cap.
CREATE OR REPLACE FUNCTION capped_age(years numeric, cap integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN years > cap THEN cap ELSE years::integer END
$$;

-- The login is the server's own word; the account in brackets is the client's.
CREATE OR REPLACE FUNCTION log_access(account text, action text, detail text, row_count bigint)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO identity.audit (who, action, detail, row_count)
    VALUES (format('%s (%s)', session_user, left(account, 100)), action, left(detail, 100000), row_count)
$$;
