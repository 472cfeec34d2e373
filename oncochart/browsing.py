"""Terms with their patients, for finding one's way in the ontology."""

from collections.abc import Callable, Collection
from typing import Any

from oncochart.cohorts import counted
from oncochart.values import unambiguous
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import Concepts, Facts
from warehouse.cohort.tallies import Figures
from warehouse.database import Database
from warehouse.ontology import search as terms
from warehouse.ontology import store
from warehouse.ontology.terms import Term
from warehouse.queries import Rows

COLUMNS = ["name", "code", "kind", "unit", "patients"]
MOST_ROWS = 2000


def table(database: Database, browse: Callable[..., Figures], *arguments: Any) -> Rows:
    with database.snapshot() as session:
        return counted(browse(Engine(session), *arguments), COLUMNS)


def titles(database: Database, variables: Collection[str]) -> dict[str, str]:
    with database.snapshot() as session:
        known = store.fetch(session, list(variables))
    names = {name: name.replace("_", " ").capitalize() for name in variables} | {
        code: f"{term.name} ({term.unit})" if term.unit else term.name
        for code, term in known.items()
    }
    return unambiguous(names)


def search(engine: Engine, text: str, most: int) -> Figures:
    return [
        row
        for term in terms.containing(engine.session, text, most)
        for row in _row(engine, term, 0)
    ]


def tree(engine: Engine, name: str | None, depth: int, empty: bool = True) -> Figures:
    """A term and those under it, or the roots, with names indented by their depth."""
    session, rows = engine.session, Figures()

    def descend(term: Term, level: int) -> None:
        row = _row(engine, term, level)
        if len(rows) < MOST_ROWS and (empty or len(row[0]["patients"]) or (name and not level)):
            rows.extend(row)
            for child in (
                terms.children(session, term.code) if level < depth - (name is None) else ()
            ):
                descend(child, level + 1)

    for top in [terms.find(session, name)] if name else terms.children(session, None):
        descend(top, 0)
    return rows


def _row(engine: Engine, term: Term, level: int) -> Figures:
    patients = engine.patients(Facts(Concepts((term.code,))))
    return [
        {
            "name": "  " * level + term.name,
            "code": term.code,
            "kind": term.kind,
            "unit": term.unit or "",
            "patients": patients,
        }
    ]
