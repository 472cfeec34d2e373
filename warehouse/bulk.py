"""Fills an empty table with its indexes off, and keeps the planner's statistics fresh."""

from collections import Counter

import polars as pl
from psycopg2.errors import LockNotAvailable

from warehouse.session import Session

# Below this, building indexes afresh gains nothing, and would block readers for no reason.
WORTH_IT = 20_000

TABLES = r"""
SELECT oid::regclass::text FROM pg_class
WHERE relkind = 'r' AND relnamespace IN ('public'::regnamespace, 'identity'::regnamespace)
  AND relname ~ '^[a-z_]+$' AND pg_has_role(relowner, 'USAGE')
"""
INDEXES = """
SELECT CASE WHEN c.oid IS NULL THEN format('DROP INDEX %%s', indexrelid::regclass)
            ELSE format('ALTER TABLE %%s DROP CONSTRAINT %%I', indrelid::regclass, conname) END,
       CASE WHEN c.oid IS NULL THEN pg_get_indexdef(indexrelid)
            ELSE format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
                        indrelid::regclass, conname, pg_get_constraintdef(c.oid)) END
FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid AND conrelid = indrelid
WHERE indrelid = %s::regclass
"""
ANALYSE = """
DO $$ BEGIN
    IF {written} > (SELECT reltuples / 10 FROM pg_class WHERE oid = '{table}'::regclass) THEN
        SET LOCAL default_statistics_target = {detail};
        ANALYZE {table};
    END IF;
END $$
"""


class Bulk:
    def __init__(self, session: Session) -> None:
        self.session = session
        # Asked now: a table that this transaction has emptied still has rows for its readers.
        tables = session.column(TABLES)
        tests = (f"SELECT '{table}' WHERE NOT EXISTS (SELECT FROM {table})" for table in tables)
        session.execute("SAVEPOINT looking")
        self._empty = set(session.column(" UNION ALL ".join(tests)))
        # This lets go of the tables, which the run's other connection may want to lock.
        session.execute("ROLLBACK TO looking; RELEASE looking")
        self._rebuilds: dict[str, list[str]] = {}
        self._written: Counter[str] = Counter()

    def was_empty(self, table: str) -> bool:
        return table in self._empty

    def copy(self, table: str, frame: pl.DataFrame) -> None:
        if len(frame):
            self.prepare(table, len(frame))
            self.session.copy(table, frame)

    def prepare(self, table: str, rows: int) -> None:
        """Say that so many rows are about to be written."""
        self._written[table] += rows
        if (
            self.was_empty(table)
            and self._written[table] >= WORTH_IT
            and table not in self._rebuilds
        ):
            self._rebuilds[table] = self._drop_indexes(table)

    def finish(self, *tables: str) -> None:
        """Index and analyse these tables, or all that were written."""
        for table in tables or list(self._written):
            for rebuild in self._rebuilds.pop(table, []):
                self.session.later(rebuild)
            self._empty.discard(table)
            if written := self._written.pop(table, 0):
                # The loader's own queries need only a rough picture of its tables.
                detail = 10 if table.startswith("identity.") else "DEFAULT"
                self.session.later(ANALYSE.format(table=table, written=written, detail=detail))

    def _drop_indexes(self, table: str) -> list[str]:
        try:
            self.session.execute(
                f"SAVEPOINT bulk; SET LOCAL lock_timeout = '1s'; LOCK TABLE {table};"
                "SET LOCAL lock_timeout = 0; RELEASE bulk"
            )
        except LockNotAvailable:  # someone is reading it: load with the indexes in place
            self.session.execute("ROLLBACK TO bulk; RELEASE bulk")
            return []
        indexes = self.session.rows(INDEXES, [table])
        for drop, _ in indexes:
            self.session.execute(drop)
        return [rebuild for _, rebuild in indexes]
