"""Backup and restore.

A backup is a ZIP file: `manifest.json`, and each table in the text format of PostgreSQL's COPY.
Unlike pg_dump's, it needs no program of the server's version, and it can be restored, migrated and
cleared of withdrawn patients in one transaction.
"""

import json
import os
import tempfile
import zipfile
import zlib
from io import BufferedWriter
from pathlib import Path
from typing import Any

from psycopg2 import sql

import schema
from etl.load.tombstones import stored_tombstones
from etl.load.withdrawal import commit_withdrawals
from schema import access
from schema.tables import metadata
from warehouse import audit, migration, state
from warehouse.bulk import Bulk
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.lock import begin_writing, take_lock
from warehouse.session import COPY_BLOCK, Session

FORMAT = 1
MANIFEST = "manifest.json"
# A partitioned table can be copied out only through a query.
WRITE, READ = (
    "COPY (SELECT {columns} FROM {table}) TO STDOUT",
    "COPY {table} ({columns}) FROM STDIN",
)
# Passwords belong to the server that they were made for.
NOT_SAVED = {"identity.login", "identity.account"}


def back_up(database: Database, path: Path) -> None:
    """Write one snapshot of the warehouse. The file appears only once it is complete."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} is a folder, or lies in one that does not exist.")
    if path.exists() and not _is_backup(path):
        raise InputError(f"{path} exists and is not a backup. Choose another name.")
    tables = {
        table.fullname: [column.name for column in table.columns]
        for table in metadata.sorted_tables
        if table.fullname not in NOT_SAVED
    }
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with database.steward() as session, open(descriptor, "wb") as file:  # noqa: PTH123
            session.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            session.execute(f"LOCK TABLE {', '.join(tables)} IN ACCESS SHARE MODE")
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = {"format": FORMAT, "revision": schema.REVISION, "tables": tables}
                archive.writestr(MANIFEST, json.dumps(manifest))
                for table, columns in tables.items():
                    member: Any = archive.open(table, "w", force_zip64=True)
                    with BufferedWriter(member, COPY_BLOCK) as stream:
                        session.cursor().copy_expert(_copy(WRITE, table, columns), stream)
            file.flush()
            os.fsync(descriptor)
            audit.record(session, "backup", str(path))
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def restore(database: Database, path: Path, replace: bool) -> int:
    """Returns the number of patients in the backup who have withdrawn since, and were left out."""
    manifest = _manifest(path)
    database.steward_login()
    with migration.transaction(database) as connection, zipfile.ZipFile(path) as archive:
        session = Session(connection.connection.driver_connection)
        take_lock(session)
        begin_writing(session)
        if not replace and session.value(
            "SELECT EXISTS (TABLE identity.patient_mapping) OR EXISTS (TABLE patient_dimension)"
        ):
            raise InputError("The warehouse has patients, which this would replace. Add --replace.")
        withdrawn = stored_tombstones(session)
        session.execute(SET_ASIDE)
        ours = ", ".join(table.fullname for table in metadata.sorted_tables)
        session.execute(f"DROP TABLE alembic_version, {ours} CASCADE")
        migration.migrate(connection, manifest["revision"])
        _fill(session, archive, manifest["tables"], path)
        migration.migrate(connection, "head")
        session.execute(PUT_BACK)
        access.install(session.cursor())
        audit.record(session, "restore", str(path))
        state.renew_version(session)
        return commit_withdrawals(database.home, session, withdrawn)


# The logins still work after a restore, and the log keeps what happened since the backup.
SET_ASIDE = """
CREATE TEMPORARY TABLE kept_login ON COMMIT DROP AS TABLE identity.login;
CREATE TEMPORARY TABLE kept_account ON COMMIT DROP AS TABLE identity.account;
CREATE TEMPORARY TABLE kept_audit ON COMMIT DROP AS TABLE identity.audit
"""
PUT_BACK = """
DELETE FROM identity.login;
INSERT INTO identity.login TABLE kept_login;
INSERT INTO identity.account TABLE kept_account;
INSERT INTO identity.audit (at, who, action, detail, row_count)
SELECT at, who, action, detail, row_count FROM kept_audit
WHERE (at, who, action) NOT IN (SELECT at, who, action FROM identity.audit) ORDER BY audit_num
"""
SEQUENCES = """
SELECT format('SELECT setval(%%L, max(%%I)) FROM %%s', sequence, attname, name)
FROM unnest(%s) name JOIN pg_attribute ON attrelid = name::regclass AND attnum > 0 AND NOT attisdropped,
     pg_get_serial_sequence(name, attname) sequence
WHERE sequence IS NOT NULL
"""


def _fill(
    session: Session, archive: zipfile.ZipFile, tables: dict[str, list[str]], path: Path
) -> None:
    bulk = Bulk(session)
    for table, columns in tables.items():
        session.execute(
            sql.SQL("DELETE FROM {}").format(_name(table)).as_string(session.connection)
        )
        try:
            with archive.open(table) as member:
                # The qt_ tables' foreign keys need their indexes.
                if table in metadata.tables and not table.startswith("qt_"):
                    bulk.prepare(table, archive.getinfo(table).file_size // 100 + 1)
                session.cursor().copy_expert(_copy(READ, table, columns), member, COPY_BLOCK)
        except KeyError:
            raise _damaged(path) from None
    bulk.finish()
    reset_sequences(session, list(tables))


def reset_sequences(session: Session, tables: list[str]) -> None:
    for statement in session.column(SEQUENCES, [tables]):
        session.execute(statement)


def _manifest(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            newer = manifest["format"] > FORMAT or migration.is_newer(manifest["revision"])
            if not newer and archive.testzip():
                raise _damaged(path)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, json.JSONDecodeError):
        raise _damaged(path) from None
    if newer:
        raise InputError(f"{path} was made by a newer oncochart. Install that to restore it.")
    return manifest


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return not path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is not an oncochart backup, or is damaged. Nothing was changed.")


def _name(table: str) -> sql.Identifier:
    return sql.Identifier(*table.split("."))


def _copy(statement: str, table: str, columns: list[str]) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL(statement).format(table=_name(table), columns=names)
