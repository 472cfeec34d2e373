"""Rows of a dictionary, as terms."""

import re
from dataclasses import replace
from typing import Any

from etl.config.parts import Concepts
from etl.mapping import words
from etl.mapping.cells import Cells, as_id, each
from warehouse.ontology import systems
from warehouse.ontology.terms import Term, folder_code


def map_concepts(rows: Cells, part: Concepts) -> list[Term]:
    cells = rows.part()
    given = as_id(cells.text(part.code))
    codes = each(given, lambda text: systems.spell(part.system, text))
    cells.reject(
        given.is_not_null() & codes.is_null(), part.code, "not a code of at most 50 characters"
    )
    entries = cells.result(
        code=codes,
        name=cells.text(part.name, longest=2000),
        parent=each(as_id(cells.text(part.parent)), lambda text: systems.spell(part.system, text)),
        path=cells.text(part.path, longest=690),
        kind=cells.choice(part.type, words.CONCEPT_TYPE, strict=True),
        unit=cells.text(part.unit, longest=50),
    )
    entries = entries.drop("patient_num", "record_num", "row_num").drop_nulls("code").unique()
    listed = entries.sort(entries.columns, nulls_last=True).to_dicts()
    at_path = {_steps(entry["path"]): entry["code"] for entry in listed if entry["path"]}
    terms: dict[str, Term] = {}
    above: list[Term] = []
    for entry in listed:
        code, steps = entry["code"], _steps(entry["path"] or "")
        if steps:
            line = _folders(steps[:-1], at_path)
        else:
            line = systems.lineage(part.system, entry["parent"] or code)[
                0 if entry["parent"] else 1 :
            ]
        above += line
        terms[code] = _term(entry, part, line, steps, terms.get(code))
    return [*terms.values(), *above]


def _term(
    entry: dict[str, Any],
    part: Concepts,
    line: list[Term],
    steps: tuple[str, ...],
    earlier: Term | None,
) -> Term:
    parents = (line[0].code,) if line else ()
    if earlier:  # a code may be listed under several parents
        return replace(earlier, parents=earlier.parents + parents)
    local = entry["code"].removeprefix(f"{part.system}:")
    return Term(
        entry["code"],
        entry["name"] or (steps[-1] if steps else local),
        entry["kind"] or ("number" if entry["unit"] else "any"),
        parents,
        "diagnosis" if part.system in (systems.ICD10, systems.ICDO3) else part.role,
        entry["unit"],
        symbol=steps[-1][:200] if steps else None,
        synonyms=(local,),
    )


def _steps(path: str) -> tuple[str, ...]:
    """A path is parted by whichever of / and \\ it begins with."""
    mark = r"\\" if path.startswith("\\") else "/" if path.startswith("/") else r"[\\/]"
    return tuple(step for step in re.split(mark, path) if step)


def _folders(steps: tuple[str, ...], at_path: dict[tuple[str, ...], str]) -> list[Term]:
    """The folders of a path, innermost first."""
    folders: list[Term] = []
    for depth, step in enumerate(steps, 1):
        code = at_path.get(steps[:depth]) or folder_code(steps[:depth])
        parents = (folders[0].code,) if folders else ()
        folders.insert(
            0, Term(code, step, "folder", parents, "other", symbol=step[:200], declared=False)
        )
    return folders
