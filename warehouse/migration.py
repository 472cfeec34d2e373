"""Brings a database's tables up to this program's revision."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import schema
from schema import access
from warehouse.errors import OncochartError
from warehouse.lock import take_lock
from warehouse.session import Session, guarded

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from warehouse.database import Database

# Two first commands at once must not both create the tables.
SETUP_LOCK = 0x6F6E636F


def current_revision(session: Session) -> str | None:
    if not session.value(
        "SELECT count(*) FROM pg_tables WHERE tablename = 'alembic_version'"
        " AND schemaname = 'public'"
    ):
        return None
    revision: str | None = session.value("SELECT version_num FROM alembic_version")
    return revision


def is_newer(revision: str) -> bool:
    return revision > schema.REVISION


def mismatch(revision: str) -> OncochartError:
    if not (revision.isdigit() and len(revision) == len(schema.REVISION)):
        return OncochartError("The database holds another program's tables. Use an empty one.")
    if is_newer(revision):
        return OncochartError(
            f"The database (revision {revision}) is newer than this oncochart "
            f"(revision {schema.REVISION}). Nothing was changed. Install a newer oncochart."
        )
    return OncochartError(
        f"The database (revision {revision}) is older than this oncochart "
        f"(revision {schema.REVISION}). Run: oncochart db upgrade"
    )


def upgrade(database: Database) -> None:
    with transaction(database) as connection:
        session = Session(connection.connection.driver_connection)
        revision = current_revision(session)
        if revision is None:
            _check_fit(session)
        elif is_newer(revision):
            raise mismatch(revision)
        else:
            take_lock(session)
        migrate(connection, "head")
        access.install(connection.connection.cursor())


def migrate(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "schema:migrations")
    command.upgrade(config, revision)


@contextmanager
def connection_for_alembic() -> Iterator[Connection]:
    from warehouse.database import Database

    with transaction(Database()) as connection:
        yield connection


@contextmanager
def transaction(database: Database) -> Iterator[Connection]:
    from sqlalchemy import NullPool, create_engine, exc

    login = database.given_login()
    engine = create_engine(
        "postgresql+psycopg2://", creator=lambda: database.connect(login), poolclass=NullPool
    )
    with guarded():
        try:
            with engine.begin() as connection:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({SETUP_LOCK})")
                yield connection
        except exc.DBAPIError as error:
            raise error.orig or error from None


def _check_fit(session: Session) -> None:
    ((version, encoding, may, tables),) = session.rows("""
        SELECT current_setting('server_version_num')::int, current_setting('server_encoding'),
               (rolsuper OR rolcreaterole) AND pg_has_role(datdba, 'USAGE')
                   AND has_schema_privilege('public', 'CREATE'),
               (SELECT count(*) FROM pg_tables WHERE schemaname IN ('public', 'identity'))
        FROM pg_roles, pg_database WHERE rolname = current_user AND datname = current_database()
    """)
    if version < 140000:
        raise OncochartError("oncochart needs PostgreSQL 14 or later.")
    if encoding != "UTF8":
        raise OncochartError(f"The database's encoding is {encoding}. oncochart needs UTF8.")
    if not may:
        raise OncochartError(
            "To set the warehouse up, the login must own the database and have CREATEROLE, "
            "which it uses to make the researcher's login."
        )
    if tables:
        raise OncochartError(
            "The database already has tables, which researchers would be able to read. "
            "Give oncochart an empty database."
        )
