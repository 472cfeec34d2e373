"""What the steps of one run share."""

from collections.abc import Callable, Collection
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from etl.config.file import Config
from etl.load.feed import Feed
from etl.load.registry import Registry
from etl.load.shelf import Scratch
from etl.load.summary import Summary
from warehouse.bulk import Bulk
from warehouse.cohort.postings import Changes
from warehouse.errors import InputError
from warehouse.session import Session

# A loss of fewer rows than this stops nothing, whatever their share.
SMALLEST_LOSS = 3
# The first diagnosis with such a code is the index date of a patient who is given none.
CANCER = "ICD10:C"


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    # The sources that the steward allows to be missing, empty, much smaller, or gone.
    allow_loss: Collection[str] = ()
    # Reads reports, when there are enough of them to be worth it.
    executor: Executor | None = None
    # Told what the run is doing, and how many of how many steps it has done.
    progress: Callable[[str, int, int], None] = lambda step, done, total: None


@dataclass
class Run:
    number: int
    config: Config
    options: Options
    session: Session
    scratch: Scratch
    bulk: Bulk
    # Reaches the tables of stored rows and of visit ids. On a first load it has a connection of
    # its own; otherwise it is `bulk`.
    staging: Bulk
    summary: Summary
    # Rows from this number on came in during this run.
    first_row_num: int
    next_row_num: int
    feeds: list[Feed] = field(default_factory=list)
    # What must be reconciled at the end: by dimension table, patients; and concepts.
    touched: dict[str, list[pl.Series]] = field(default_factory=dict)
    # The `patient_num`, `date_kind` and latest `date` of facts that came or went.
    dated: list[pl.DataFrame] = field(default_factory=list)
    concepts: set[str] = field(default_factory=set)
    # Finds the ontology's terms in reports. It is made once, when first needed.
    matcher: Any = None
    # By feed and files: where in the scratch file each part's rows are.
    messages: dict[Any, list[tuple[str, tuple[int, int]]]] = field(default_factory=dict)
    postings: Changes = field(default_factory=Changes)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.session)

    @property
    def may_lose_patients(self) -> bool:
        """Allowing a source of patients to shrink allows their other rows to go with them."""
        others = {feed.name for feed in self.feeds if not (feed.is_gate or feed.source.patients)}
        return any(name not in others for name in self.options.allow_loss)

    def touch(self, dimension: str, patients: pl.Series) -> None:
        if len(patients):
            self.touched.setdefault(dimension, []).append(patients.cast(pl.Int32).unique())

    def facts_changed(self, facts: pl.DataFrame) -> None:
        if facts.is_empty():
            return
        self.concepts.update(facts["concept_cd"].unique())
        self.touch(
            "patient", facts.filter(pl.col("concept_cd").str.starts_with(CANCER))["patient_num"]
        )
        date = pl.max_horizontal(pl.col("^(start|end)_date$")).max()
        self.dated.append(facts.group_by("patient_num", "date_kind").agg(date=date))

    def check_loss(self, name: str, before: int, after: int, what: str) -> None:
        lost = before - after
        large = lost > self.config.max_loss * before and (lost >= SMALLEST_LOSS or not after)
        if large:
            self.stop_unless_allowed(name, f"would lose {lost:,} of its {before:,} {what}")

    def stop_unless_allowed(self, name: str, reason: str) -> None:
        """The parts of an HL7 or FHIR feed go by the feed's name."""
        whole = next((one.source.feed for one in self.feeds if one.name == name), None) or name
        if {name, whole}.isdisjoint(self.options.allow_loss):
            raise InputError(
                f"The source '{whole}' {reason}. Nothing was loaded. "
                f"If that is right, run again with --allow-loss {whole}"
            )
