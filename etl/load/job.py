"""A run from the outside: its lock, its record, and its commits."""

import json
from contextlib import closing, suppress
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
from warehouse.lock import begin_writing, run_lock
from warehouse.session import Session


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
            raise
    return summary


def _attempts(
    database: Database, session: Session, number: int, config: Config, data: Path, options: Options
) -> Summary:
    """Start again after each withdrawal has been committed on its own."""
    withdrawn = 0
    while True:
        begin_writing(session)
        first = session.value("SELECT next_row_num FROM identity.loader_state")
        summary = Summary(dry_run=options.dry_run, withdrawn=withdrawn, changed=bool(withdrawn))
        session.execute("SAVEPOINT attempt")
        try:
            with closing(Scratch(private_folder(database.home, "scratch"))) as scratch:
                run = Run(
                    number, config, options, session, scratch, Bulk(session), summary, first, first
                )
                steps.load(run, data)
            return summary
        except WithdrawalsFirst as found:
            session.execute("ROLLBACK TO attempt")
            if options.dry_run:
                withdrawn += withdraw(session, found.tombstones)
            else:
                withdrawn += commit_withdrawals(database.home, session, found.tombstones)
            if found.lapses_stop:
                raise found.lapses_stop from None


def _begin(database: Database, config: Config) -> int:
    with database.steward() as session:
        begin_writing(session)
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
