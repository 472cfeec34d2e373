"""Takes one source into the ledger, unless nothing about it has changed."""

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from etl.messages.people import Authorities
from etl.reading.inputs import Input
from warehouse.errors import InputError


def due(run: Run, feed: Feed) -> list[Input] | None:
    """The inputs that must be read; None if there is nothing to do."""
    if not feed.configured:
        return None
    seen = dict(
        run.session.rows(
            "SELECT path, digest FROM identity.source_file WHERE source_num = %s AND digest IS NOT NULL",
            [feed.number],
        )
    )
    readmissions = run.session.value("SELECT readmissions FROM identity.loader_state")
    if not feed.was or feed.remapped or feed.was["readmissions"] != readmissions:
        return feed.inputs
    new = [one for one in feed.inputs if one.digest is None or seen.get(one.name) != one.digest]
    if feed.is_snapshot:
        unchanged = not new and not feed.missing and len(seen) == len(feed.inputs)
        return None if unchanged else feed.inputs
    if not new:
        # A FHIR Consent's period may begin or end on a night with no new file.
        return [] if feed.missing or feed.source.part == "consent" else None
    if feed.source.format == "hl7":  # Each message says when it was sent.
        return new
    # A file that came late or was changed must not have the last word over those after it.
    return feed.inputs[feed.inputs.index(new[0]) :]


def take_in(run: Run, feed: Feed, inputs: list[Input]) -> None:
    from etl.load import compare, keys
    from etl.load.arrivals import Arrivals

    run.options.progress(f"Reading {feed.name}", 0, 0)
    for pattern in feed.missing:
        if feed.source.feed and feed.source.feed not in run.options.allow_loss:
            raise InputError(
                f"The `path` of the source '{feed.source.feed}' does not exist: {pattern}. "
                "Nothing was loaded."
            )
        run.stop_unless_allowed(feed.name, f"is missing: no file matches {pattern}")
    before, tally = feed.rows_stored, feed.tally
    tally.unchanged = tally.without_consent = tally.rejected = 0
    feed.was_read = True
    if feed.remapped and not feed.is_snapshot:
        _carry_over(run, feed)
    if feed.source.part:
        from etl.load import messages

        messages.take_in(run, feed, inputs, _register(run, feed, inputs))
        return
    arrivals = Arrivals(run, feed)
    for one, file_num in zip(inputs, _register(run, feed, inputs), strict=True):
        arrivals.read(one, file_num)
    apply = compare.apply_snapshot if feed.is_snapshot else compare.apply_changes
    apply(run, feed, keys.latest(arrivals))
    if feed.is_snapshot:
        run.check_loss(feed.name, before, feed.rows_stored, "rows")


def _carry_over(run: Run, feed: Feed) -> None:
    """A stream's earlier files may be gone, so its stored rows must suit the new mapping."""
    old, new = feed.was["recipe"].source, feed.source
    renamed = set(old.columns) - set(new.columns) and set(new.columns) - set(old.columns)
    if feed.rows_stored and (
        renamed or (old.patient, old.authority) != (new.patient, new.authority)
    ):
        run.stop_unless_allowed(
            feed.name,
            "now maps other columns than its stored rows have, and would have to start again from "
            "the files that are there (for a column that was only renamed, use `aliases`)",
        )
        ledger.clear(run, feed)
    elif reassigned := _reassigned(run, feed):
        run.stop_unless_allowed(
            feed.name,
            f"was loaded with another meaning of the authority {reassigned}, so its patients would "
            "be there twice. Give `authorities` or --same-authority as before; otherwise it has to "
            "start again from the files that are there",
        )
        ledger.clear(run, feed)
    ledger.rekey(run, feed)


def _reassigned(run: Run, feed: Feed) -> str | None:
    """A sender's authority under whose former name the source has stored rows."""
    sources = feed.was["recipe"].source, feed.source
    old, new = (Authorities(one.authority, one.authorities) for one in sources)
    for theirs in sorted({name for one in sources for name in one.authorities}):
        if old.ours(theirs) != new.ours(theirs) and run.session.value(
            f"""SELECT EXISTS (SELECT FROM {ledger.TABLE} JOIN identity.patient_mapping USING (record_num)
                WHERE source_num = %s AND lower(rtrim(patient_ide_source, '/')) = lower(%s))""",
            [feed.number, old.ours(theirs).rstrip("/")],
        ):
            return str(theirs)
    return None


def _register(run: Run, feed: Feed, inputs: list[Input]) -> list[int]:
    """Record the inputs as seen, forget what was unreadable in them, and return their numbers."""
    session = run.session
    if feed.is_snapshot:
        session.execute(
            "UPDATE identity.source_file SET digest = NULL WHERE source_num = %s", [feed.number]
        )
    by_name = dict(
        session.rows(
            """INSERT INTO identity.source_file (source_num, path, digest)
               SELECT %s, * FROM unnest(%s::text[], %s::text[])
               ON CONFLICT (source_num, path) DO UPDATE SET digest = excluded.digest
               RETURNING path, file_num""",
            [feed.number, [one.name for one in inputs], [one.digest for one in inputs]],
        )
    )
    numbers = [by_name[one.name] for one in inputs]
    session.execute(
        """DELETE FROM identity.row_problem
           WHERE sourcesystem_cd = %s AND row_num IS NULL AND (%s OR file_num = ANY (%s))""",
        [feed.name, feed.is_snapshot, numbers],
    )
    return numbers
