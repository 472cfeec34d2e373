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
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oncochart import likeness
from oncochart.likeness import Choice
from warehouse import state
from warehouse.database import Database
from warehouse.home import private_folder
from warehouse.queries import Rows
from warehouse.session import Session

if TYPE_CHECKING:
    from oncochart.cases import Index

log = logging.getLogger("oncochart")

# Raise this when the files change shape. Older ones are then built again.
FORMAT = 1
MOST_UNNAMED = 4
LISTED = [
    "name", "built", "variables", "weights", "label", "lambda", "semantic", "ontology", "as_of"
]  # fmt: skip


def open_index(database: Database, session: Session, choice: Choice) -> Index:
    """The index for this choice, built if need be."""
    version, memory = state.version(session), session.service.memory
    read = partial(_open, database, session, choice, version)
    return memory.recall(version, choice, read) if memory else read()


def _open(database: Database, session: Session, choice: Choice, version: str) -> Index:
    from oncochart.cases import Index

    folder = folder_of(database, choice) / version
    with suppress(OSError, ValueError):  # not built yet, damaged, or being deleted
        return Index.load(folder)
    index = Index.build(session, choice)
    with suppress(OSError):  # it can be built again, and another process may have been first
        _store(index, choice, folder)
    # A withdrawal may have committed meanwhile, and this index must not outlive it.
    with database.researcher() as now:
        _tidy(database, state.version(now))
    return index


def folder_of(database: Database, choice: Choice) -> Path:
    name = hashlib.sha256(json.dumps([FORMAT, choice]).encode()).hexdigest()[:16]
    return private_folder(database.home, state.INDEXES) / name


def in_use(database: Database) -> set[Choice]:
    """The named choices, and those that have an index."""
    choices = {named.choice for named in likeness.listing(database.home).values()}
    for file in (database.home / state.INDEXES).glob("*/*/choice.json"):
        with suppress(OSError, ValueError, TypeError):
            choices.add(Choice.of(json.loads(file.read_text())))
    return choices


def refresh(database: Database, choices: Collection[Choice]) -> None:
    for choice in choices:
        try:
            with database.researcher() as session:
                if not (folder_of(database, choice) / state.version(session)).exists():
                    open_index(database, session, choice)
        except ValueError as error:  # its variables or its patients have gone
            log.info("An index for similar patients was not rebuilt: %s", error)
            shutil.rmtree(folder_of(database, choice), ignore_errors=True)


def ready(database: Database, session: Session, how: likeness.Likeness) -> Index:
    """Tries the settings, and has the search compiled before anyone waits for it."""
    from oncochart.similarity import weighted

    index = open_index(database, session, how.choice)
    weighted(index.cases, how).nearest(index.cases.fitted([0]), 1, how.lam)
    return index


def build_named(database: Database, name: str, settings: dict[str, Any]) -> int:
    likeness.check_name(name)
    with database.snapshot() as session:
        how = likeness.Likeness().amended(session, **settings)
        index = ready(database, session, how)
    likeness.keep(database.home, name, how)
    for note in index.notes:
        log.info(note)
    return len(index.cases)


def delete_named(database: Database, name: str) -> None:
    choice = likeness.forget(database.home, name).choice
    if choice not in (other.choice for other in likeness.listing(database.home).values()):
        shutil.rmtree(folder_of(database, choice), ignore_errors=True)


def listing(database: Database) -> Rows:
    with database.snapshot() as session:
        version = state.version(session)
    rows = [
        [
            name,
            (folder_of(database, how.choice) / version).exists(),
            ", ".join(one.title for one in how.choice.variables) or "default",
            ", ".join(f"{variable}={weight:g}" for variable, weight in how.weights.items()),
            how.choice.label and how.choice.label.title,
            *(how.lam, how.semantic, how.choice.ontology, how.choice.as_of),
        ]
        for name, how in likeness.listing(database.home).items()
    ]
    return Rows(LISTED, rows)


def _store(index: Index, choice: Choice, folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch) / "index"
        index.save(draft)
        (draft / "choice.json").touch(0o600)
        (draft / "choice.json").write_text(json.dumps(choice._asdict()))
        with suppress(FileNotFoundError):  # a damaged one
            folder.rename(Path(scratch) / "old")
        draft.rename(folder)


def _tidy(database: Database, version: str) -> None:
    """Delete what is of another version, and the oldest indexes that have no name."""
    named = {folder_of(database, one.choice) for one in likeness.listing(database.home).values()}
    with suppress(OSError):  # another process is at it too
        found = sorted(database.home.glob(f"{state.INDEXES}/*/*"), key=lambda f: -f.stat().st_mtime)
        unnamed = [one for one in found if one.name == version and one.parent not in named]
        for folder in (*(one for one in found if one.name != version), *unnamed[MOST_UNNAMED:]):
            shutil.rmtree(folder, ignore_errors=True)
