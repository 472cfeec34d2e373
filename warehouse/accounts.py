"""Named users. Stewards and researchers are PostgreSQL logins; the aggregate-only have none."""

import hashlib
import re
import secrets

from psycopg2 import sql

from schema import access
from warehouse import audit, queries
from warehouse.errors import InputError, suggestion
from warehouse.session import Session

STEWARD, RESEARCHER, AGGREGATE = ROLES = ("steward", "researcher", "aggregate-only")
GROUPS = {STEWARD: "stewards", RESEARCHER: "readers"}
NAME = re.compile(r"[a-z][a-z0-9._-]{0,29}")
# i2b2's tables keep so much of the name of a cohort's owner.
LONGEST_LOGIN = 50


def add(session: Session, name: str, role: str) -> str:
    """Returns the password, which is kept nowhere."""
    name, role = name.lower(), role.lower()
    if role not in ROLES:
        raise InputError(f"'{role}' is not a role. The roles are {', '.join(ROLES)}.")
    if not NAME.fullmatch(name):
        raise InputError(
            "A user's name is a letter, then up to 29 letters, digits, dots, hyphens or underscores."
        )
    if len(login := login_name(session, name)) > LONGEST_LOGIN:
        raise InputError(f"The login {login} would be longer than {LONGEST_LOGIN} characters.")
    if name in _roles(session):
        raise InputError(f"There is a user '{name}' already. To change a role, remove them first.")
    _check_owner(session)
    session.execute("INSERT INTO identity.account VALUES (%s, %s, '')", [name, role])
    if role in GROUPS:
        access.ensure_role(session.cursor(), login)
        session.cursor().execute(_membership(session, "GRANT {} TO {}", name, role))
    audit.record(session, "add user", f"{name} as {role}")
    return _new_password(session, name, role)


def reset(session: Session, name: str) -> str:
    role = _role(session, name := name.lower())
    audit.record(session, "reset user", name)
    return _new_password(session, name, role)


def remove(session: Session, name: str) -> None:
    """The login stays, locked and with no rights, as the owner of what it saved."""
    role = _role(session, name := name.lower())
    if role in GROUPS:
        lock = "REVOKE {0} FROM {1}; ALTER ROLE {1} NOLOGIN PASSWORD NULL"
        session.cursor().execute(_membership(session, lock, name, role))
    session.execute("DELETE FROM identity.account WHERE name = %s", [name])
    audit.record(session, "remove user", name)


def listing(session: Session) -> queries.Rows:
    rows = [
        [name, role, login_name(session, name) if role in GROUPS else None]
        for name, role in _roles(session).items()
    ]
    return queries.Rows(["name", "role", "login"], rows)


def role_of(session: Session, name: str, password: str) -> str | None:
    """None if there is no such user, or that is not their password."""
    if not NAME.fullmatch(name):
        return None
    role: str | None = session.value("SELECT account_role(%s, %s)", [name, _proof(password)])
    return role


def login_name(session: Session, name: str) -> str:
    return access.role_name(session.connection.info.dbname, f"user_{name}")


def _proof(password: str) -> bytes:
    """A password has 144 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(password.encode()).digest()


def _new_password(session: Session, name: str, role: str) -> str:
    password = secrets.token_hex(18)
    digest = hashlib.sha256(_proof(password)).hexdigest()
    session.execute("UPDATE identity.account SET digest = %s WHERE name = %s", [digest, name])
    if role in GROUPS:
        access.allow_login(session.cursor(), login_name(session, name), password)
    return password


def _membership(session: Session, statement: str, name: str, role: str) -> sql.Composed:
    group = access.role_name(session.connection.info.dbname, GROUPS[role])
    return sql.SQL(statement).format(*map(sql.Identifier, (group, login_name(session, name))))


def _roles(session: Session) -> dict[str, str]:
    return dict(session.rows("SELECT name, role FROM identity.account ORDER BY 1"))


def _role(session: Session, name: str) -> str:
    _check_owner(session)
    if name not in (roles := _roles(session)):
        raise InputError(f"There is no user '{name}'.{suggestion(name, roles)}")
    return roles[name]


def _check_owner(session: Session) -> None:
    if not session.value("SELECT has_table_privilege('identity.account', 'INSERT')"):
        raise InputError("Only the warehouse's owner may change its users.")
