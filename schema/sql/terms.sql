CREATE OR REPLACE FUNCTION term_is_used(code text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT EXISTS (SELECT FROM term_closure JOIN concept_patients ON concept_cd = descendant
                   WHERE ancestor = code)
$$;

-- The terms that a code, name or synonym may mean. Of several, those that no fact uses give way to
-- those that facts do, and one gives way to another above it. `folded` is the name without case.
CREATE OR REPLACE FUNCTION term_matches(wanted text, folded text DEFAULT NULL) RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH named AS (
        SELECT code, term_is_used(code) AS used FROM term_name
        WHERE name = coalesce(folded, lower(trim(wanted)))
        UNION SELECT code, term_is_used(code) FROM term WHERE code = wanted
    ), likeliest AS (
        SELECT code FROM (SELECT code, rank() OVER (ORDER BY used DESC, code = wanted DESC) FROM named) ranked
        WHERE rank = 1
    )
    SELECT code FROM likeliest l WHERE NOT EXISTS (
        SELECT FROM term_closure up JOIN likeliest above ON above.code = up.ancestor
        WHERE up.descendant = l.code AND NOT EXISTS (
            SELECT FROM term_closure WHERE ancestor = l.code AND descendant = above.code))
    ORDER BY code
$$;

-- A slip is an error, never an empty cohort.
CREATE OR REPLACE FUNCTION term_code(wanted text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    matches text[] := ARRAY(SELECT term_matches(wanted));
BEGIN
    IF cardinality(matches) = 1 THEN
        RETURN matches[1];
    END IF;
    RAISE EXCEPTION USING ERRCODE = 'OC001', MESSAGE = format(
        CASE WHEN matches = '{}' THEN 'No term in this warehouse is called %L.%s'
             ELSE 'Several terms are called %L.%s' END,
        wanted,
        (SELECT ' Candidates: ' || string_agg(format('%s (%s)', code, name), '; ')
         FROM (SELECT code, name FROM term
               WHERE CASE WHEN matches <> '{}' THEN code = ANY (matches)
                     ELSE strpos(lower(code || ' ' || name), lower(wanted)) > 0
                          OR lower(variable) = lower(split_part(wanted, ':', 1)) END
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
