"""The steps of a run, in order, inside its one transaction."""

from pathlib import Path

import polars as pl

from etl.load import (
    accounts,
    code_names,
    dimensions,
    intake,
    ledger,
    retract,
    sources,
    terms,
    text_values,
)
from etl.load.consent import settle_consent
from etl.load.context import Run
from etl.load.derive import Deriver
from etl.load.feed import Feed
from etl.load.instances import FACT_TABLES
from etl.load.merges import settle_merges
from etl.load.registration import settle_registration
from etl.load.registry import NOBODY
from warehouse import state
from warehouse.errors import InputError


def load(run: Run, data: Path) -> None:
    _check_synthetic(run)
    obsolete = sources.open_feeds(run, data)
    usable = {
        feed: accounts.usable_rows(run, feed)
        for feed in run.feeds
        if feed.was and intake.due(run, feed) is not None
    }
    _open_gates(run, obsolete)
    people = [feed for feed in run.feeds if feed.source.patients and not feed.is_gate]
    _take_in(run, people)
    if obsolete or any(feed.was_read for feed in run.feeds):
        settle_registration(run)
    for feed in run.feeds:
        if feed.is_gate and feed.was_read:  # now that it is settled whose their rows are
            _shelve(run, feed, f"row_num >= {run.first_row_num}")
    _take_in(run, [feed for feed in run.feeds if not feed.is_gate and feed not in people])
    if sources.publish(run):
        for dimension in ("patient", "visit", "specimen"):
            run.touch(dimension, run.registry.records["patient_num"])
    if obsolete or run.touched or any(feed.was_read for feed in run.feeds):
        _bring_up_to_date(run)
    else:
        terms.declare_variables(run)

    configured = [feed for feed in run.feeds if feed.configured]
    for feed in configured:
        if feed in usable and (feed.is_snapshot or feed.remapped) and not run.may_lose_patients:
            run.check_loss(feed.name, usable[feed], accounts.usable_rows(run, feed), "usable rows")
        if feed.is_snapshot:
            accounts.close_snapshot(run, feed)
    run.summary.sources = [feed.tally for feed in configured]
    run.summary.patients = run.session.value("SELECT count(*) FROM patient_dimension")
    run.summary.notes += accounts.notes(run)
    if run.summary.changed:
        state.renew_version(run.session)


def _check_synthetic(run: Run) -> None:
    held = run.session.value("SELECT synthetic FROM warehouse_state")
    if held is None:
        run.session.execute("UPDATE warehouse_state SET synthetic = %s", [run.config.synthetic])
    elif held != run.config.synthetic:
        raise InputError(
            f"This warehouse holds {'synthetic' if held else 'real'} data, and synthetic and real "
            "data never share one. Name another with --home or --db."
        )


def _open_gates(run: Run, obsolete: list[str]) -> None:
    gates = [feed for feed in run.feeds if feed.is_gate and feed.name not in obsolete]
    due = {feed: intake.due(run, feed) for feed in gates}
    any_due = any(inputs is not None for inputs in due.values())
    had_merges = any(feed.remapped and feed.was["recipe"].source.merges for feed in run.feeds)
    if not (any_due or obsolete or had_merges):
        return
    # What must stop the run waits until the withdrawals that can be read have been carried out.
    stops: list[InputError] = []
    for feed, inputs in due.items():
        # Refused records' rows are not stored, so one gate cannot be judged without the other.
        if inputs is not None or (any_due and feed.configured and feed.is_snapshot):
            try:
                intake.take_in(run, feed, feed.inputs if inputs is None else inputs)
            except InputError as stop:
                stops.append(stop)
    for name in obsolete:
        try:
            sources.drop(run, name)
        except InputError as stop:
            stops.append(stop)
    settle_merges(run)
    settle_consent(run, next(iter(stops), None))


def _take_in(run: Run, feeds: list[Feed]) -> None:
    for feed in feeds:
        if (inputs := intake.due(run, feed)) is not None:
            intake.take_in(run, feed, inputs)


def _bring_up_to_date(run: Run) -> None:
    registry, session = run.registry, run.session
    for feed in run.feeds:
        if feed.was_read:
            sources.save(run, feed)
    moved = registry.moved()
    stale = moved["patient_num_before"].unique()
    _shelve_stored(run, stale)
    for feed in run.feeds:
        if feed.remapped:
            retract.retract_source(run, feed.name)
    retract.retract_patients(run, stale)
    retract.retract_rows(run, run.feeds)
    registry.follow_merges()
    run.touch("patient", pl.concat([stale, moved["patient_num"], registry.new()["patient_num"]]))
    run.summary.changed |= bool(run.touched or run.dated) or any(
        f.pending.rows or f.removed for f in run.feeds
    )

    terms.declare_variables(run)
    for feed in run.feeds:
        if feed.source.concepts:
            terms.declare_dictionary(run, feed)
    first_facts = all(map(run.bulk.was_empty, FACT_TABLES))
    deriver = Deriver(run)
    deriver.derive()
    registry.save(run.bulk)
    session.execute("UPDATE identity.loader_state SET next_row_num = %s", [run.next_row_num])
    run.options.progress("Indexing", 0, 0)
    run.bulk.finish()
    run.postings.apply(session, first_facts)
    terms.add_used(run, deriver.modifiers)
    code_names.review(session, run.staging.session, run.concepts)
    run.staging.finish()  # on its own connection, this runs beside what follows
    text_values.review(session, run.concepts)
    dimensions.reconcile(run, first_facts)
    if run.staging is not run.bulk:
        run.staging.session.commit()


def _shelve_stored(run: Run, stale: pl.Series) -> None:
    """Earlier nights' rows are worked out again if their mapping or their patient has changed."""
    records = run.registry.before.filter(pl.col("patient_num").is_in(stale.implode()))["record_num"]
    old = f"row_num < {run.first_row_num}"
    for feed in run.feeds:
        if feed.remapped:
            _shelve(run, feed, old)
        elif len(records) and feed.was:
            _shelve(run, feed, f"{old} AND record_num = ANY ('{ledger.array(records)}'::int[])")


def _shelve(run: Run, feed: Feed, condition: str) -> None:
    patients = run.registry.records.select("record_num", "patient_num")
    for rows in ledger.read(run, feed, condition):
        rows = rows.join(patients, "record_num", "left")
        feed.pending.add(rows.with_columns(pl.col("patient_num").fill_null(NOBODY)))
