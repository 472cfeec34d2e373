"""Case bases on disk.

    HOME/indexes/CHOICE/VERSION/    a case base, its patients' table, and the choice behind it

An index is used only with the version of the warehouse that it was built from.
"""

from __future__ import annotations

import hashlib
import json
import logging
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warehouse import state
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.home import private_folder
from warehouse.session import Session

if TYPE_CHECKING:
    import polars as pl

    from cbr.casebase import CaseBase

log = logging.getLogger("oncochart")

# Raise this when the files change shape. Older ones are then built again.
FORMAT = 1
MOST_KEPT = 4
CONCEPT_LISTS = ("asserted", "negated")


@dataclass(frozen=True)
class Index:
    cases: CaseBase
    # The patients' variables, in the order of the case base's rows.
    table: pl.DataFrame
    label: str | None

    def as_cases(self, table: pl.DataFrame) -> pl.DataFrame:
        return _as_cases(table, self.label)


def open_index(
    database: Database, session: Session, variables: list[str], label: str | None
) -> Index:
    """The index for this choice of variables (none: the default) and label, built if need be."""
    import polars as pl

    from cbr.casebase import CaseBase

    choice = {"variables": variables, "label": label}
    name = hashlib.sha256(json.dumps([FORMAT, choice]).encode()).hexdigest()[:16]
    version = state.version(session)
    folder = private_folder(database.home, state.INDEXES) / name / version
    with suppress(FileNotFoundError, ValueError):  # not built yet, or being deleted
        return Index(CaseBase.load(folder), pl.read_ipc(folder / "table.arrow"), label)
    index = _build(session, variables, label)
    with suppress(OSError):  # it can be built again, and another process may have been first
        _store(index, choice, folder)
    # A withdrawal may have committed meanwhile, and this index must not outlive it.
    with database.researcher() as now:
        if state.version(now) != version:
            shutil.rmtree(folder, ignore_errors=True)
    return index


def choices(database: Database) -> list[dict[str, Any]]:
    files = (database.home / state.INDEXES).glob("*/*/choice.json")
    return [json.loads(text) for text in {file.read_text() for file in files}]


def refresh(database: Database, wanted: list[dict[str, Any]]) -> None:
    for choice in wanted:
        try:
            with database.researcher() as session:
                open_index(database, session, choice["variables"], choice["label"])
        except ValueError as error:  # its variables or its patients have gone
            log.info("An index for similar patients was not rebuilt: %s", error)
            state.delete_indexes(database.home)


def _build(session: Session, variables: list[str], label: str | None) -> Index:
    from cbr.casebase import CaseBase
    from warehouse import patient_table

    codes = variables or patient_table.default_variables(session, ["baseline"])
    table = patient_table.patient_table(session, [*codes, *filter(None, [label])])
    if table.is_empty():
        raise InputError("The warehouse has no patients yet.")
    if not variables:
        table = table.drop(
            c.name for c in table[:, 1:] if c.drop_nulls().n_unique() < 2 and c.name != label
        )
    if label and table[label].dtype.is_float() and table[label].n_unique() > 20:
        raise InputError(f"The label must be a category, and {label} is a number.")
    table = table.join(
        patient_table.diagnoses(session), "patient_num", "left", maintain_order="left"
    )
    cases = CaseBase.fit(
        _as_cases(table, label),
        label=label,
        concepts="asserted",
        negated="negated",
        hierarchy=patient_table.hierarchy(session),
    )
    return Index(cases, table, label)


def _as_cases(table: pl.DataFrame, label: str | None) -> pl.DataFrame:
    """IVDM learns which values are alike from the label. With none, only their order can tell."""
    import polars as pl
    import polars.selectors as cs

    cases = table.drop("patient_num")
    return cases if label else cases.with_columns(cs.enum().to_physical().cast(pl.Float64))


def _store(index: Index, choice: dict[str, Any], folder: Path) -> None:
    shutil.rmtree(folder.parent, ignore_errors=True)
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch) / "index"
        index.cases.save(draft)
        for name in ("table.arrow", "choice.json"):
            (draft / name).touch(0o600)
        index.table.write_ipc(draft / "table.arrow")
        (draft / "choice.json").write_text(json.dumps(choice))
        draft.rename(folder)
    for old in sorted(folder.parents[1].iterdir(), key=lambda one: -one.stat().st_mtime)[
        MOST_KEPT:
    ]:
        shutil.rmtree(old)
