"""Decides who has consented, who has not yet, and whose data must go."""

from datetime import date
from typing import Any

import polars as pl

from etl.config.source import PERIOD_COLUMNS
from etl.load import ledger, tombstones
from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.tombstones import Tombstone
from etl.mapping.people import map_consent
from etl.reading.table import cell
from warehouse.errors import InputError

ANSWERS: dict[Any, Any] = {
    "record_num": pl.Int32,
    "given": pl.Boolean,
    "decided_on": pl.Date,
    "unreadable": pl.Boolean,
}


class WithdrawalsFirst(Exception):
    """Patients who are in the warehouse have withdrawn. That commits before the run goes on."""

    def __init__(self, new: dict[str, Tombstone], stop: InputError | None) -> None:
        self.tombstones, self.stop = new, stop


def settle_consent(run: Run, stop: InputError | None) -> None:
    """`stop` is why the run cannot go on, if there is such a reason."""
    registry = run.registry
    feeds = [feed for feed in run.feeds if feed.source.consent]
    answers = pl.concat(
        [pl.DataFrame(schema=ANSWERS), *(a for feed in feeds for a in _answers(run, feed))]
    )
    records = _by_record(run, answers)
    refused = _refused(run, records)
    lapsed = _lapsed(feeds, records)
    digests = {
        number: tombstones.digest(authority, record_id)
        for number, authority, record_id in records.filter(
            pl.col("record_num").is_in([*refused, *lapsed, *registry.refused])
        )
        .select("record_num", "patient_ide_source", "patient_ide")
        .rows()
    }
    if not stop:
        had = int((registry.before["consent"] != "none").sum())
        try:
            run.check_loss(run.config.consent, had, had - len(lapsed), "consenting patients")
        except InputError as error:
            stop = error
    # Where a source is in doubt, only what it states is acted on, and not what it leaves out.
    leaving = {} if stop else {digests[number]: Tombstone("lapsed") for number in lapsed}
    if leaving or registry.before["record_num"].is_in(list(refused)).any():
        stated = {digests[number]: tombstone for number, tombstone in refused.items()}
        raise WithdrawalsFirst(leaving | stated, stop)
    if stop:
        raise stop

    barred = pl.col("record_num").is_in(list(refused)) & pl.col("yes") & pl.col("no_on").is_null()
    if count := len(records.filter(barred)):
        run.summary.notes.append(
            f"Withdrawn patients whom the consent source lists with no later date: {count:,}. "
            "They stay out. If they have consented again, see: oncochart etl reinstate"
        )
    tombstones.lift(
        run.session, [digests[number] for number in registry.refused if number not in refused]
    )
    tombstones.lay(
        run.session, {digests[n]: t for n, t in refused.items() if t != registry.refused.get(n)}
    )
    earlier, registry.refused = list(registry.refused), refused
    _discard(run)
    records = _with_doubts(run, records, earlier)
    # An answer that cannot be read may be a withdrawal, so it keeps the patient out meanwhile.
    had_consent = (pl.col("consent") != "none") & pl.col("same_patient")
    standing = records.select(
        "record_num",
        consent=pl.when(pl.col("record_num").is_in(list(refused)))
        .then(pl.lit("none"))
        .when(
            pl.col("yes").any().over("patient_num")
            & ~pl.col("unreadable").any().over("patient_num")
        )
        .then(pl.lit("given"))
        .when(
            had_consent
            & (
                pl.col("patient_ide_source").is_in([f.source.authority for f in feeds])
                | any(f.source.issuer for f in feeds)
            )
        )
        .then(pl.lit("suspended")),
    )
    registry.update("record_num", standing, consent=pl.lit("none"))


def _answers(run: Run, feed: Feed) -> list[pl.DataFrame]:
    assert feed.source.consent
    answers = []
    for stored in ledger.read(run, feed):
        rows = _in_force(feed, stored) if feed.source.part else stored
        if rows.is_empty():
            continue
        read = map_consent(
            feed.cells(rows.with_columns(patient_num="record_num")), feed.source.consent
        )
        answers.append(read.select("record_num", "given", "decided_on", unreadable=False))
        wrong = rows.join(read, "row_num", how="anti")
        answers.append(
            wrong.select("record_num", given=None, decided_on=None, unreadable=True).cast(ANSWERS)
        )
    return answers


def _in_force(feed: Feed, rows: pl.DataFrame) -> pl.DataFrame:
    """Outside its period a FHIR Consent says nothing."""
    begins, ends = (pl.col(cell(feed.columns.index(name))) for name in PERIOD_COLUMNS)
    today = date.today().isoformat()
    return rows.filter(begins.fill_null(today) <= today, ends.fill_null(today) >= today)


def _by_record(run: Run, answers: pl.DataFrame) -> pl.DataFrame:
    """Each record with its latest yes and no. An undated no is later than any yes."""
    given, day = pl.col("given"), pl.col("decided_on")
    latest = (
        answers.with_columns(
            yes_on=pl.when(given).then(day), no_on=pl.when(~given).then(day.fill_null(date.max))
        )
        .group_by("record_num")
        .agg(pl.col("yes_on", "no_on").max(), pl.col("unreadable").any(), yes=given.any())
    )
    before = run.registry.before.select("record_num", was="patient_num")
    return (
        run.registry.records.join(latest, "record_num", "left")
        .join(before, "record_num", "left")
        .with_columns(
            pl.col("yes", "unreadable").fill_null(False),
            same_patient=(pl.col("was") == pl.col("patient_num")).fill_null(False),
        )
    )


def _with_doubts(run: Run, records: pl.DataFrame, earlier: list[int]) -> pl.DataFrame:
    """A spreadsheet drops leading zeros, so a new refusal by 41 may be the withdrawal of 0041."""
    same = [pl.col("patient_ide_source"), pl.col("patient_ide").str.strip_chars_start("0")]
    strays = records.filter(pl.col("no_on").is_not_null(), ~pl.col("yes")).select(
        *same, refused_on="no_on", is_new=~pl.col("record_num").is_in(earlier)
    )
    twins = (
        records.filter("yes", ~pl.col("record_num").is_in(list(run.registry.refused)))
        .select(*same, "record_num", "yes_on", "consent")
        .join(strays, ["patient_ide_source", "patient_ide"])
        .filter(pl.col("yes_on").fill_null(date.min) <= pl.col("refused_on"))
    )
    if len(twins):
        run.summary.notes.append(
            "Refusals under a consenting patient's record number but for its leading zeros: "
            f"{len(twins):,}. Check the consent source. Such a patient who was loaded now waits."
        )
    consent = pl.col("consent")
    held = twins.filter((pl.col("is_new") & (consent == "given")) | (consent == "suspended"))
    doubted = pl.col("record_num").is_in(held["record_num"].implode())
    return records.with_columns(pl.col("unreadable") | doubted)


def _refused(run: Run, records: pl.DataFrame) -> dict[int, Tombstone]:
    old = run.registry.refused
    doubtful = pl.col("no_on").is_not_null() | pl.col("record_num").is_in(list(old))
    groups: dict[int, list[dict[str, Any]]] = {}
    for record in records.filter(doubtful.any().over("patient_num")).to_dicts():
        groups.setdefault(record["patient_num"], []).append(record)
    refused: dict[int, Tombstone] = {}
    for group in groups.values():
        if tombstone := _verdict(group, old):
            refused |= {record["record_num"]: tombstone for record in group}
    return refused


def _verdict(group: list[dict[str, Any]], old: dict[int, Tombstone]) -> Tombstone | None:
    """The tombstone for the records of one patient, or None if their consent stands."""
    has_yes = any(record["yes"] for record in group)
    yes_on = max((record["yes_on"] for record in group if record["yes_on"]), default=None)
    no_on = max((record["no_on"] for record in group if record["no_on"]), default=None)
    says_no = no_on is not None and (yes_on is None or no_on >= yes_on)
    standing = [
        tombstone
        for record in group
        if (tombstone := old.get(record["record_num"]))
        and not (
            (record["yes"] if tombstone.reason == "refused" else has_yes)
            and tombstone.yields_to(yes_on)
            and not says_no
        )
    ]
    if not says_no and not standing:
        return None
    stated = no_on if says_no and no_on != date.max else None
    firm = [
        tombstone.decided_on or date.today()
        for tombstone in standing
        if tombstone.reason == "withdrawn"
    ]
    if firm:
        return Tombstone("withdrawn", max([*firm, stated or date.min]))
    lapsed = any(tombstone.reason == "lapsed" for tombstone in standing)
    if lapsed and not says_no:
        return Tombstone("lapsed")
    # A merge is not kept for refused records, so their tombstones must each stand alone.
    if lapsed or len(group) > 1 or any(record["consent"] != "none" for record in group):
        return Tombstone("withdrawn", stated or date.today())
    return Tombstone("refused", stated) if says_no else standing[0]


def _lapsed(feeds: list[Feed], records: pl.DataFrame) -> list[int]:
    """Records that had consent, and of which the consent source now says nothing."""
    # A row that could not be read at all may be theirs.
    sound = [feed.source.authority for feed in feeds if feed.was_read and not feed.tally.rejected]
    mentioned = pl.col("yes") | pl.col("unreadable") | pl.col("no_on").is_not_null()
    return records.filter(
        pl.col("consent") != "none",
        pl.col("patient_ide_source").is_in(sound),
        pl.col("same_patient").all().over("patient_num"),
        ~mentioned.any().over("patient_num"),
        # Consent that was given under a record number since unmerged was not withdrawn.
        pl.len().over("patient_num") == pl.len().over("was"),
    )["record_num"].to_list()


def _discard(run: Run) -> None:
    """Drop the refused records' rows that the gates were allowed to store for this decision."""
    for feed in run.feeds:
        if feed.is_gate and feed.was_read and run.registry.refused:
            which = "WHERE source_num = %s AND record_num = ANY (%s::int[])"
            arguments = [feed.number, ledger.array(pl.Series(list(run.registry.refused)))]
            run.session.execute(f"DELETE FROM identity.source_digest {which}", arguments)
            discarded = run.staging.session.execute(
                f"DELETE FROM {ledger.TABLE} {which}", arguments
            )
            feed.rows_stored -= discarded
            feed.tally.without_consent += discarded
