REVOKE ALL ON SCHEMA identity FROM PUBLIC;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
REVOKE ALL ON DATABASE {database} FROM PUBLIC;

GRANT CONNECT, TEMPORARY ON DATABASE {database} TO {readers};
GRANT USAGE ON SCHEMA public TO {readers};
-- By name: a table that the steward has added is not ours to open.
GRANT SELECT ON {relations} TO {readers};
GRANT {readers} TO {researcher};

-- Named stewards read identities. Only the owner, who runs the loads, writes.
GRANT {readers} TO {stewards};
GRANT USAGE ON SCHEMA identity TO {stewards};
GRANT SELECT ON ALL TABLES IN SCHEMA identity TO {stewards};
REVOKE ALL ON identity.account FROM {stewards};
GRANT SELECT (name, role) ON identity.account TO {stewards};
