"""Works out the pending rows of all sources, a range of patients at a time, and writes the result."""

from dataclasses import dataclass, field

import polars as pl

from etl.load import text_values
from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.instances import number_instances
from etl.load.pseudonyms import Barcodes, Encounters
from etl.load.reports import load_reports
from etl.load.shelf import batches
from etl.mapping import people, things
from etl.mapping.breast import derive_breast
from etl.mapping.cells import Cells
from etl.mapping.facts import map_facts

# The encounter of a fact that names no visit.
NO_VISIT = -1
DEFAULTS = {"encounter_num": NO_VISIT, "modifier_cd": "@", "instance_num": 1, "derived": False}


@dataclass
class Batch:
    patients: list[pl.DataFrame] = field(default_factory=list)
    visits: list[pl.DataFrame] = field(default_factory=list)
    facts: list[pl.DataFrame] = field(default_factory=list)
    specimens: list[pl.DataFrame] = field(default_factory=list)


class Deriver:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.encounters, self.barcodes = Encounters(run, run.staging), Barcodes(run, run.bulk)
        self.least = text_values.least_patients(run.session)
        self.standing = {needs: run.registry.standing(needs) for needs in (False, True)}
        self.modifiers: set[str] = set()

    def derive(self) -> None:
        ranges = list(batches(feed.pending for feed in self.run.feeds))
        for done, buckets in enumerate(ranges):
            self.run.options.progress("Loading", done, len(ranges))
            batch = Batch()
            for feed in self.run.feeds:
                if (rows := feed.pending.take(buckets)) is not None:
                    self._map(feed, rows.rechunk(), batch)
            self._write(batch)
        for feed in self.run.feeds:
            feed.pending.release()

    def _map(self, feed: Feed, rows: pl.DataFrame, batch: Batch) -> None:
        source, problems = feed.source, list[pl.DataFrame]()
        standing = self.standing[feed.recipe.needs_consent].drop("patient_num")
        rows = rows.join(standing, "record_num", "left", maintain_order="left")
        if not source.patient:
            rows = rows.with_columns(admitted=True)
        admitted = rows if rows["admitted"].all() else rows.filter("admitted")
        # What keeps a patient from being admitted is reported now. The rest waits unread.
        everyone = feed.cells(rows, problems)
        if source.consent:
            people.map_consent(everyone, source.consent)
        if source.merges:
            people.map_merges(everyone, source.merges)
        if source.patients and len(admitted) < len(rows):
            people.map_registration(
                everyone.part(rows.filter("allowed", ~pl.col("admitted"))), source.patients
            )
        if len(admitted):
            self._map_parts(feed, feed.cells(admitted, problems), batch)
        if source.concepts:
            problems += feed.concept_problems

        rejected = pl.Series(dtype=pl.Int64)
        if problems:
            found = pl.concat(problems, how="diagonal").unique().join(rows, "row_num", how="semi")
            self.run.bulk.copy(
                "identity.row_problem", found.with_columns(sourcesystem_cd=pl.lit(feed.name))
            )
            rejected = (
                found.drop_nulls("reason")["row_num"].unique() if "reason" in found else rejected
            )
        loaded = len(admitted) - int(admitted["row_num"].is_in(rejected.implode()).sum())
        feed.tally.loaded += loaded
        feed.tally.rejected += len(rejected)
        feed.tally.waiting += len(rows) - loaded - len(rejected)

    def _map_parts(self, feed: Feed, cells: Cells, batch: Batch) -> None:
        source = feed.source
        if source.part:
            cells = cells.where({"void": [""]})

        def keep(kept: list[pl.DataFrame], frame: pl.DataFrame) -> None:
            if len(frame):
                kept.append(
                    frame.with_columns(sourcesystem_cd=pl.lit(feed.name), upload_id=self.run.number)
                )

        if part := source.patients or source.follow_up:
            keep(batch.patients, people.map_patients(cells, part))
        if source.visits:
            keep(batch.visits, things.map_visits(cells, source, source.visits))
        if source.specimens:
            keep(batch.specimens, things.map_specimens(cells, source, source.specimens))
        stated = [
            facts
            for fact in source.facts
            for facts in map_facts(cells, source, fact, feed.vocabulary)
        ]
        for facts in (*stated, *derive_breast(stated)):
            keep(batch.facts, facts)
        if source.reports:
            for facts in load_reports(
                self.run, feed, things.map_reports(cells, source, source.reports)
            ):
                keep(batch.facts, facts)

    def _write(self, batch: Batch) -> None:
        visited = [frame for frame in (*batch.visits, *batch.facts) if "visit" in frame.columns]
        encounters = self.encounters.numbers(_mentions(visited, "visit")) if visited else None
        if batch.patients:
            self._copy("patient", _united(batch.patients))
        if batch.visits and encounters is not None:
            self._copy(
                "visit", _numbered(_united(batch.visits), "visit", "encounter_num", encounters)
            )
        if batch.specimens:
            specimens = _united(batch.specimens)
            numbers = self.barcodes.numbers(_mentions([specimens], "barcode", "parent"))
            specimens = _numbered(specimens, "barcode", "specimen_num", numbers)
            self._copy("specimen", _numbered(specimens, "parent", "parent_num", numbers))
        if batch.facts:
            facts = _united(batch.facts).drop("record_num")
            if encounters is not None and "visit" in facts.columns:
                facts = _numbered(facts, "visit", "encounter_num", encounters)
            self._write_facts(facts)

    def _write_facts(self, facts: pl.DataFrame) -> None:
        run = self.run
        if "blob" in facts.columns:
            blobs = facts.select("patient_num", "row_num", "sourcesystem_cd", text="blob")
            run.bulk.copy("identity.report", blobs.drop_nulls("text"))
        facts = facts.drop("blob", strict=False).with_columns(
            (pl.col(name).fill_null(value) if name in facts.columns else pl.lit(value)).alias(name)
            for name, value in DEFAULTS.items()
        )
        facts = number_instances(run, facts)
        run.facts_changed(facts)
        # What the table's defaults give need not be sent.
        usual = [
            name
            for name, value in {**DEFAULTS, "date_kind": "C"}.items()
            if name != "encounter_num" and (facts[name] == value).all()
        ]
        if "modifier_cd" not in usual:
            self.modifiers.update(facts["modifier_cd"].unique())
        released, withheld = text_values.sort_out(run.session, facts.drop(usual), self.least)
        run.bulk.copy("observation_fact", released)
        run.bulk.copy("identity.withheld_fact", withheld)
        run.postings.came(released)
        run.summary.facts_added += len(released)

    def _copy(self, dimension: str, statements: pl.DataFrame) -> None:
        self.run.bulk.copy(
            f"identity.{dimension}_statement", statements.drop("record_num").sort("patient_num")
        )
        self.run.touch(dimension, statements["patient_num"])


def _united(frames: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")


def _mentions(frames: list[pl.DataFrame], *columns: str) -> list[pl.DataFrame]:
    return [
        frame.select("patient_num", "record_num", id=name) for frame in frames for name in columns
    ]


def _numbered(
    frame: pl.DataFrame, id_column: str, number_column: str, numbers: pl.DataFrame
) -> pl.DataFrame:
    renamed = numbers.rename({"id": id_column, "number": number_column})
    return frame.join(renamed, ["patient_num", id_column], "left").drop(id_column)
