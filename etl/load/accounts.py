"""Accounts for every row of every source."""

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from warehouse.wording import counted

MOST_PROBLEMS = 20


def set_aside(run: Run, feed: Feed) -> tuple[int, int, int]:
    """How many of the source's stored rows wait, how many are rejected, and how many rows
    could not be stored at all."""
    ((waiting, rejected, unreadable),) = run.session.rows(
        f"""WITH problem AS (SELECT row_num FROM identity.row_problem
                             WHERE sourcesystem_cd = %(name)s AND reason IS NOT NULL)
            SELECT (SELECT count(*) FROM {ledger.TABLE} r
                    WHERE source_num = %(number)s AND record_num = ANY (ARRAY(
                        SELECT record_num FROM identity.patient_mapping
                        WHERE NOT (registered AND (consent = 'given' OR NOT %(needs)s))))
                      AND NOT EXISTS (SELECT FROM problem WHERE row_num = r.row_num)),
                   count(DISTINCT row_num), count(*) - count(row_num)
            FROM problem""",
        {"name": feed.name, "number": feed.number, "needs": feed.recipe.needs_consent},
    )
    return waiting, rejected, unreadable


def usable_rows(run: Run, feed: Feed) -> int:
    waiting, rejected, _ = set_aside(run, feed)
    return feed.rows_stored - waiting - rejected


def close_snapshot(run: Run, feed: Feed) -> None:
    """A snapshot's rows all count as read each night, also when its files were skipped."""
    tally = feed.tally
    tally.waiting, rejected, unreadable = set_aside(run, feed)
    tally.rejected = rejected + unreadable
    tally.unchanged += feed.rows_stored - tally.waiting - rejected - tally.loaded


def notes(run: Run) -> list[str]:
    ((unknown, withheld),) = run.session.rows(
        """SELECT (SELECT count(*) FROM identity.row_problem
                   WHERE value IS NOT NULL AND sourcesystem_cd = ANY (%(names)s)),
                  (SELECT count(*) FROM identity.withheld_fact WHERE sourcesystem_cd = ANY (%(names)s))""",
        {"names": list(run.config.sources)},
    )
    waiting = sum(tally.waiting for tally in run.summary.sources)
    told = [
        (waiting, "Rows that wait for their patient or for consent", "waiting"),
        (run.summary.rejected, "Rejected rows", "rejects"),
        (unknown, "Cells with a value that no map knows", "values"),
        (withheld, "Facts withheld, as too few patients share their text", "values"),
    ]
    if run.options.dry_run:
        return [f"{what}: {count:,}." for count, what, _ in told if count] + _problems(run)
    return [f"{what}: {count:,}. See: oncochart etl {see}" for count, what, see in told if count]


def _problems(run: Run) -> list[str]:
    """A dry run leaves nothing to look up afterwards."""
    problems = run.session.rows(
        """SELECT path, column_name, coalesce(reason, 'a value that no map knows'), count(*), min(line)
           FROM identity.row_problem JOIN identity.source_file USING (file_num)
           WHERE sourcesystem_cd = ANY (%s) GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT %s""",
        [list(run.config.sources), MOST_PROBLEMS],
    )
    return [
        f"  {path}{f', column {column!r}' * bool(column)}: {why} ({counted(count, 'row')}, from row {line})"
        for path, column, why, count, line in problems
    ]
