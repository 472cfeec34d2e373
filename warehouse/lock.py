"""Lets one job at a time change the warehouse."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from psycopg2.errors import LockNotAvailable

from warehouse.database import Database
from warehouse.errors import BusyError
from warehouse.session import Session, guarded


@contextmanager
def run_lock(database: Database) -> Iterator[None]:
    """Held by a connection of its own, so that it spans commits and dies with the process."""
    with guarded(), closing(Session(database.connect(database.steward_login()))) as session:
        take_lock(session)
        yield


def take_lock(session: Session) -> None:
    """Hold the lock until this transaction ends."""
    try:
        session.execute(
            """SET idle_in_transaction_session_timeout = 0;
               SET LOCAL lock_timeout = '300ms';
               LOCK TABLE identity.run_lock IN SHARE ROW EXCLUSIVE MODE;
               SET LOCAL lock_timeout = 0"""
        )
    except LockNotAvailable:
        raise BusyError("Another run is changing this warehouse. Try again later.") from None


def is_locked(session: Session) -> bool:
    return bool(
        session.value(
            """SELECT count(*) FROM pg_locks
               WHERE relation = 'identity.run_lock'::regclass AND mode = 'ShareRowExclusiveLock'
                 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
        )
    )


def begin_writing(session: Session) -> None:
    """Wait until a killed job's last statement has been undone."""
    prepare_to_write(session)
    session.execute("SELECT FROM identity.loader_state FOR UPDATE")


def prepare_to_write(session: Session) -> None:
    """Let statements take as long as they need, but have them stop soon if we die."""
    session.execute(
        """SET client_connection_check_interval = '1s';
           SET statement_timeout = 0;
           SET idle_in_transaction_session_timeout = 0;
           SET maintenance_work_mem = '512MB'"""
    )
