-- Not `least`, which would turn an unknown age into the cap.
CREATE OR REPLACE FUNCTION capped_age(years numeric, cap integer) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN years > cap THEN cap WHEN years >= 0 THEN years::integer END
$$;

-- The login is the server's own word; the account in brackets is the client's.
CREATE OR REPLACE FUNCTION log_access(account text, action text, detail text, row_count bigint)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO identity.audit (who, action, detail, row_count)
    VALUES (format('%s (%s)', session_user, left(account, 200)), action, left(detail, 100000), row_count)
$$;

-- A named user's role, for whoever shows the hash of that user's password.
CREATE OR REPLACE FUNCTION account_role(who text, proof bytea) RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT role FROM identity.account WHERE name = who AND digest = encode(sha256(proof), 'hex')
$$;

-- i2b2's codes for a death differ in how exactly its date is known.
CREATE OR REPLACE FUNCTION has_died(vital_status_cd text, death_date timestamp) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN death_date IS NOT NULL OR vital_status_cd ~ '^[YMXRTSZ]' THEN true
                WHEN vital_status_cd ~ '^N' THEN false END
$$;

-- In whole years. A birth date that was capped is not the true one, so the age at the index date
-- serves instead.
CREATE OR REPLACE FUNCTION age_on(p patient_dimension, moment timestamp) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN p.index_date IS NOT NULL AND p.age_at_index IS NOT NULL
                     AND (p.birth_date IS NULL OR p.age_in_years_num >= 90)
                THEN capped_age(p.age_at_index + floor((moment::date - p.index_date::date) / 365.25), 90)
                ELSE extract(year FROM age(moment, p.birth_date))::integer END
$$;

CREATE OR REPLACE FUNCTION comparator_sign(tval_char text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE tval_char WHEN 'E' THEN '=' WHEN 'NE' THEN '<>' WHEN 'L' THEN '<'
                          WHEN 'LE' THEN '<=' WHEN 'G' THEN '>' WHEN 'GE' THEN '>=' END
$$;
