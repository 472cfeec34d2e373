"""Views, functions and roles. They are installed after every migration and every restore."""

import hashlib
import re
import secrets
from importlib.resources import files
from typing import Any

from psycopg2 import sql
from psycopg2.extensions import encrypt_password

SCRIPTS = ("functions.sql", "views.sql", "terms.sql", "cohorts.sql")


def role_name(database: str, role: str) -> str:
    """Roles belong to the whole server, so each warehouse's carry its database's name."""
    if len(database.encode()) > 40:  # PostgreSQL cuts names at 63 bytes
        database = f"oncochart_{hashlib.sha256(database.encode()).hexdigest()[:12]}"
    return f"{database}_{role}"


def install(cursor: Any) -> None:
    for script in SCRIPTS:
        cursor.execute(_script(script))
    cursor.execute("SELECT current_database()")
    (database,) = cursor.fetchone()
    readers, researcher = role_name(database, "readers"), role_name(database, "researcher")
    stewards = role_name(database, "stewards")
    for role in (readers, researcher, stewards):
        ensure_role(cursor, role)
    _ensure_password(cursor, researcher)
    cursor.execute(
        sql.SQL(_script("grants.sql")).format(
            readers=sql.Identifier(readers),
            researcher=sql.Identifier(researcher),
            stewards=sql.Identifier(stewards),
            database=sql.Identifier(database),
            relations=sql.SQL(", ").join(map(sql.Identifier, _public_relations())),
        )
    )


def _public_relations() -> list[str]:
    from schema.tables import metadata

    tables = [table.name for table in metadata.sorted_tables if table.schema is None]
    return [*tables, "alembic_version", *re.findall(r"REPLACE VIEW (\w+)", _script("views.sql"))]


def _script(name: str) -> str:
    return files("schema").joinpath("sql", name).read_text(encoding="utf-8")


def ensure_role(cursor: Any, name: str) -> None:
    cursor.execute("SELECT FROM pg_roles WHERE rolname = %s", [name])
    if not cursor.rowcount:
        cursor.execute(sql.SQL("CREATE ROLE {}").format(sql.Identifier(name)))


def _ensure_password(cursor: Any, name: str) -> None:
    cursor.execute("SELECT password FROM identity.login WHERE name = %s", [name])
    if cursor.rowcount:
        (password,) = cursor.fetchone()
    else:
        password = secrets.token_hex(24)
        cursor.execute("INSERT INTO identity.login VALUES (%s, %s)", [name, password])
    allow_login(cursor, name, password)


def allow_login(cursor: Any, name: str, password: str) -> None:
    hashed = encrypt_password(password, name, cursor.connection, "scram-sha-256")
    cursor.execute(
        sql.SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(name), sql.Literal(hashed))
    )
