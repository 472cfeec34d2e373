"""Validation of retrieval, on a warehouse or on a table that the user brings."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from cbr import frames, validation
from cbr.validation import Protocol, Validation
from oncochart.cases import LISTS, gather
from oncochart.likeness import Likeness
from oncochart.workers import or_threads
from warehouse.cohort.sets import Patients
from warehouse.errors import InputError
from warehouse.session import Session
from warehouse.tables.columns import resolve
from warehouse.tables.values import patient_table

log = logging.getLogger("oncochart")


def validate(
    table: Any,
    label: str,
    *,
    variables: Sequence[str] = (),
    concepts: str | None = None,
    negated: str | None = None,
    hierarchy: Any = None,
    groups: str | None = None,
    dialect: dict[str, Any] | None = None,
    **options: Any,
) -> Validation:
    """Validate on a Polars or pandas frame, or on the file at a path.

    `hierarchy` may be the path of an ontology. Options: `k`, `lam` (each a value or several to
    choose from), `folds`, `cases`, `held_out`, `repeats`, `seed`, and those of `CaseBase.fit`.
    """
    roles = {"label": label, "concepts": concepts, "negated": negated, "groups": groups}
    if isinstance(table, str | os.PathLike):
        from oncochart.study import read_table

        named = [*filter(None, roles.values()), *variables, *options.get("weights", {})]
        lists = [*filter(None, (concepts, negated))]
        read = read_table(Path(table), dialect or {}, named, lists)
        table, names = read.table, read.names
        roles = {role: name and names[name] for role, name in roles.items()}
        variables = [names[name] for name in variables]
        options["weights"] = {names[name]: w for name, w in options.get("weights", {}).items()}
        variables = variables or _baseline_columns(table, roles)
    if isinstance(hierarchy, str | os.PathLike):
        hierarchy, options["replaced"] = _read_hierarchy(Path(hierarchy))
    kept = [*dict.fromkeys([*variables, *filter(None, roles.values())])]
    table = frames.as_polars(table, "frame", kept if variables else None)
    compared = [name for name in table.columns if name not in (roles["label"], roles["groups"])]
    log.info("Compared: %s", ", ".join(compared))
    return _run(table, hierarchy=hierarchy, **roles, **options)


def validate_warehouse(
    session: Session,
    likeness: Likeness,
    patients: Patients | None,
    groups: str | None,
    **options: Any,
) -> Validation:
    if likeness.choice.label is None:
        raise InputError("Name the category that neighbours should agree on, with --label.")
    if patients is not None and not len(patients):
        raise InputError("The cohort is empty.")
    grouping = resolve(session, [groups] if groups else [])
    found = gather(session, likeness.choice, patients)
    frame = found.frame.drop([one.title for one in grouping], strict=False)
    log.info(
        "Compared: %s, diagnoses", ", ".join(c for c in frame.columns[:-2] if c != found.label)
    )
    for note in found.notes:
        log.info(note)
    if grouping:
        values = patient_table(session, grouping, patients).frame
        own = found.table[:, :1].join(values, "patient_num", maintain_order="left").to_series(1)
        frame, options["groups"] = frame.with_columns(own), own.name
    options |= {"weights": likeness.weights, "semantic": likeness.semantic}
    return _run(frame, label=found.label, hierarchy=found.hierarchy, **LISTS, **options)


def _run(table: pl.DataFrame, **options: Any) -> Validation:
    options = {name: value for name, value in options.items() if value is not None}
    given = {name: options.pop(name) for name in vars(Protocol()) if name in options}
    for name in options.keys() & {"k", "lam"}:
        options[name] = options[name] if isinstance(options[name], Sequence) else [options[name]]
    with or_threads(options.pop("executor", None)) as workers:
        return validation.validate(table, protocol=Protocol(**given), executor=workers, **options)


def _baseline_columns(table: pl.DataFrame, roles: dict[str, str | None]) -> list[str]:
    from etl.draft.identifiers import words
    from etl.draft.meaning import ROLES

    later = [
        name
        for name in table.columns
        if name not in roles.values() and re.search("|".join(ROLES.values()), words(name))
    ]
    if later:
        log.info("Left out, as treatments or outcomes by their names: %s", ", ".join(later))
    return [name for name in table.columns if name not in later]


def _read_hierarchy(path: Path) -> tuple[pl.DataFrame, dict[str, str]]:
    from etl.config.source import Dialect
    from etl.ontologies import read_ontology

    terms = read_ontology(path, Dialect(), "", (), ()).terms
    current = [term for term in terms if not term.obsolete]
    edges = [(term.code, parent) for term in current for parent in term.parents or [None]]
    replaced = {term.code: term.parents[0] for term in terms if term.obsolete and term.parents}
    for term in current:
        replaced.pop(term.code, None)
    return pl.DataFrame(edges, {"child": pl.String, "parent": pl.String}, orient="row"), replaced
