"""A run from the outside: its lock, its record, and its commits."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from etl.config.file import Config
from etl.load import steps
from etl.load.consent import WithdrawalsFirst
from etl.load.context import Options, Run
from etl.load.shelf import Scratch
from etl.load.summary import Summary
from etl.load.withdrawal import commit_withdrawals, withdraw
from warehouse.bulk import Bulk
from warehouse.database import Database
from warehouse.errors import InputError, OncochartError
from warehouse.home import private_folder
from warehouse.lock import begin_writing, prepare_to_write, run_lock
from warehouse.session import Session

NEVER_LOADED = """
SELECT NOT imported AND NOT EXISTS (SELECT FROM identity.source)
    AND NOT EXISTS (SELECT FROM identity.patient_mapping) FROM warehouse_state
"""


def run_load(database: Database, config: Config, data: Path, options: Options) -> Summary:
    if not data.is_dir():
        raise InputError(f"The data folder {data} does not exist.")
    with run_lock(database):
        number = 0 if options.dry_run else _begin(database, config)
        try:
            with database.steward() as session:
                summary = _attempts(database, session, number, config, data, options)
                if options.dry_run:
                    session.rollback()
                else:
                    rows = json.dumps([tally.as_row() for tally in summary.sources])
                    _end(session, number, "done", " ".join(summary.notes) or None, rows)
        except BaseException as error:
            # Only our own messages are sure to hold no patient's values.
            message = str(error) if isinstance(error, OncochartError) else type(error).__name__
            with suppress(OncochartError), database.steward() as session:
                _end(session, number, "failed", message, None)
                _clear_staging(session)
            raise
    return summary


def _attempts(
    database: Database, session: Session, number: int, config: Config, data: Path, options: Options
) -> Summary:
    """Start again after each withdrawal has been committed on its own."""
    withdrawn, lean = 0, all(source.part for source in config.sources.values())
    while True:
        begin_writing(session)
        first = session.value("SELECT next_row_num FROM identity.loader_state")
        summary = Summary(dry_run=options.dry_run, withdrawn=withdrawn, changed=bool(withdrawn))
        if options.dry_run:
            _clear_staging(session)
        bulk = Bulk(session)
        session.execute("SAVEPOINT attempt")
        try:
            with (
                closing(Scratch(private_folder(database.home, "scratch"), lean)) as scratch,
                _staging(database, bulk, options) as staging,
            ):
                run = Run(
                    number, config, options, session, scratch, bulk, staging, summary, first, first
                )
                steps.load(run, data)
            return summary
        except WithdrawalsFirst as found:
            session.execute("ROLLBACK TO attempt")
            if options.dry_run:
                withdrawn += withdraw(session, found.tombstones)
            else:
                withdrawn += commit_withdrawals(database.home, session, found.tombstones)
            if found.stop:
                raise found.stop from None


@contextmanager
def _staging(database: Database, bulk: Bulk, options: Options) -> Iterator[Bulk]:
    """A first load fills its two largest private tables over a second connection, on another core.

    That commits a little before the run does. Its rows mean nothing until the run has recorded its
    sources, and `_begin` clears them if it never did.
    """
    if options.dry_run or not bulk.session.value(NEVER_LOADED):
        yield bulk
        return
    with database.steward() as session:
        prepare_to_write(session)
        yield Bulk(session)


def _clear_staging(session: Session) -> None:
    if session.value(NEVER_LOADED):
        session.execute("TRUNCATE identity.source_row, identity.encounter_mapping")


def _begin(database: Database, config: Config) -> int:
    with database.steward() as session:
        begin_writing(session)
        _clear_staging(session)
        session.execute("UPDATE identity.run SET outcome = 'interrupted' WHERE outcome = 'running'")
        number: int = session.value(
            """INSERT INTO identity.run (configuration, started, outcome)
               VALUES (%s, clock_timestamp(), 'running') RETURNING run_num""",
            [config.name],
        )
    return number


def _end(
    session: Session, number: int, outcome: str, message: str | None, sources: str | None
) -> None:
    session.execute(
        """UPDATE identity.run SET finished = clock_timestamp(), outcome = %s, message = %s, sources = %s
           WHERE run_num = %s AND outcome = 'running'""",
        [outcome, message, sources, number],
    )
