"""A warehouse's patients as a case base."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
import polars.selectors as cs

from cbr.casebase import CaseBase
from cbr.shown import ShownTable
from oncochart.likeness import Choice
from warehouse.cohort.sets import Patients
from warehouse.errors import InputError
from warehouse.ontology import store
from warehouse.session import Session
from warehouse.tables import diagnoses
from warehouse.tables.columns import default_variables
from warehouse.tables.cutoff import USUAL, cutoff_for
from warehouse.tables.values import patient_table
from warehouse.wording import counted, some

LISTS = {"concepts": "asserted", "negated": "negated"}
MOST_NUMERIC_CLASSES = 20


@dataclass(frozen=True)
class Gathered:
    """`table` has `patient_num`, the variables and the label; `concepts` the two LISTS."""

    table: pl.DataFrame
    concepts: pl.DataFrame
    hierarchy: pl.DataFrame
    label: str | None
    units: dict[str, str]
    notes: list[str]

    @property
    def frame(self) -> pl.DataFrame:
        return as_cases(self.table.drop("patient_num"), self.label).hstack(self.concepts)


def gather(session: Session, choice: Choice, patients: Patients | None = None) -> Gathered:
    labels = [choice.label] if choice.label else []
    variables = choice.variables or [
        one
        for one in default_variables(session, ["baseline"])
        if not choice.label or one.code != choice.label.code
    ]
    cutoff = cutoff_for(session, choice.as_of)
    # Whoever names a treatment or an outcome means it, however late it came.
    terms = {} if choice.as_of else store.fetch(session, [one.code for one in choice.variables])
    late = [code for code, term in terms.items() if term.role in ("treatment", "outcome")]
    timeless = [*late, *(one.code for one in labels)]
    read = patient_table(session, [*variables, *labels], patients, True, cutoff, timeless)
    table = read.frame.with_columns(cs.datetime().dt.epoch("d"))
    label = table.columns[-1] if labels else None
    if table.is_empty():
        raise InputError("The warehouse has no patients yet.")
    if not choice.variables:
        table = table.drop(c.name for c in table[:, 1:] if c.min() == c.max() and c.name != label)
    if label and table[label].dtype.is_numeric() and table[label].n_unique() > MOST_NUMERIC_CLASSES:
        raise InputError(f"The label must be a category, and {label} is a number.")

    found = diagnoses.diagnoses(session, cutoff, choice.ontology)
    concepts = table[:, :1].join(found.frame, "patient_num", "left", maintain_order="left")
    notes = []
    if cutoff and cutoff.strict:
        notes.append(
            f"As of {choice.as_of}, which {counted(len(table), 'patient')} have a date for. "
            f"Skipped as undated: {counted(cutoff.undated, 'fact')}."
        )
    elif cutoff and len(cutoff.moments):
        notes.append(f"Facts dated more than {USUAL} are left out, as follow-up.")
    if found.aftermath:
        notes.append(
            f"Left out, as codes of treatment, follow-up or death: {some(found.aftermath)}."
        )
    if found.unclassed:
        notes.append(
            "Left out, as codes that have no role and lie under no disease of an ontology: "
            f"{some(found.unclassed)}."
        )
    edges = diagnoses.hierarchy(session, choice.ontology)
    return Gathered(table, concepts.drop("patient_num"), edges, label, read.units, notes)


def as_cases(table: pl.DataFrame, label: str | None) -> pl.DataFrame:
    """IVDM learns which values are alike from the label. With none, only their order can tell."""
    return table if label else table.with_columns(cs.enum().to_physical().cast(pl.Float64))


@dataclass(frozen=True)
class Index:
    cases: CaseBase
    # `patient_num`, ascending, and the variables, in the order of the case base's rows.
    table: ShownTable
    units: dict[str, str]
    notes: list[str]

    @classmethod
    def build(cls, session: Session, choice: Choice) -> "Index":
        found = gather(session, choice)
        cases = CaseBase.fit(found.frame, found.label, "asserted", "negated", found.hierarchy)
        notes = list(found.notes)
        common = [
            f"{'no ' * concept.negated}{concept.code} ({patients:,} of {len(cases):,} patients)"
            for concept, patients in cases.common_concepts.items()
        ]
        if common:
            notes.append(f"Set aside, as they barely tell patients apart: {some(common)}.")
        if cases.unknown_codes:
            notes.append(unknown_note(cases.unknown_codes))
        return cls(cases, ShownTable.of(found.table), found.units, notes)

    def save(self, folder: Path) -> None:
        self.cases.save(folder)
        self.table.save(folder / "table", units=self.units, notes=self.notes)

    @classmethod
    def load(cls, folder: Path) -> "Index":
        table, about = ShownTable.load(folder / "table")
        return cls(CaseBase.load(folder), table, **about)


def unknown_note(codes: list[str]) -> str:
    return f"Unknown to the hierarchy, and so matching only themselves: {some(codes)}."
