"""Attrition and breakdowns. Every figure is a set of patients, to be counted or masked."""

import math
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from warehouse.cohort import sets
from warehouse.cohort.certainty import surely
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import All, Concepts, Criterion, Facts, Person, Query
from warehouse.cohort.sets import Patients
from warehouse.ontology import search
from warehouse.ontology.terms import Term

NOT_RECORDED = "not recorded"
AGE_EDGES = (0, 18, 30, 40, 50, 60, 70, 80, 90)

Figures = list[dict[str, Any]]


def attrition(engine: Engine, query: Query) -> Figures:
    """For each step: who remains, who surely `failed`, who went as `not_recorded`, and who
    remains only because nothing is recorded against them."""
    remaining = engine.patients(All())
    figures: Figures = [{"criterion": "all patients", "remaining": remaining}]
    for name, step in query.steps:
        kept = sets.intersection(remaining, engine.patients(step))
        lost = sets.difference(remaining, kept)
        failed = sets.intersection(lost, engine.patients(surely(step, False)))
        figures.append(
            {
                "criterion": name,
                "remaining": kept,
                "failed": failed,
                "not_recorded": sets.difference(lost, failed),
                "kept_unrecorded": sets.difference(kept, engine.patients(surely(step, True))),
            }
        )
        remaining = kept
    return figures


def breakdown(engine: Engine, cohort: Patients, by: str) -> Figures:
    """By sex, race, age, vital status or a term. A patient can be in several of a term's groups."""
    whole = engine.remembered(("groups", by), lambda: _groups(engine, by))
    groups = [(name, sets.intersection(cohort, patients)) for name, patients in whole]
    rest = sets.difference(cohort, sets.union([patients for _, patients in groups]))
    return [
        {"by": by, "group": name, "patients": patients}
        for name, patients in (*groups, (NOT_RECORDED, rest))
    ]


def _groups(engine: Engine, by: str) -> list[tuple[str, Patients]]:
    session, word = engine.session, by.lower().replace("_", " ")
    groups: list[tuple[str, Criterion]]
    if word in ("sex", "race"):
        values = session.column(
            f"SELECT DISTINCT {word}_cd FROM patient_dimension WHERE {word}_cd <> '' ORDER BY 1"
        )
        groups = [(value, Person(word, "=", value)) for value in values]  # type: ignore[arg-type]
    elif word == "vital status":
        groups = [("alive", Person("died", "=", False)), ("dead", Person("died", "=", True))]
    elif word == "age":
        groups = [
            (
                f"{low} to {high - 1}",
                All((Person("age", ">=", Decimal(low)), Person("age", "<", Decimal(high)))),
            )
            for low, high in pairwise(AGE_EDGES)
        ] + [(f"{AGE_EDGES[-1]} or more", Person("age", ">=", Decimal(AGE_EDGES[-1])))]
    else:
        return _term_groups(engine, search.find(session, by))
    return [(name, engine.patients(criterion)) for name, criterion in groups]


def _term_groups(engine: Engine, term: Term) -> list[tuple[str, Patients]]:
    if term.kind in ("number", "any") and (bands := _bands(engine, term)):
        return bands
    session = engine.session

    def having(concepts: Concepts) -> Patients:
        return engine.patients(Facts(concepts))

    groups = [
        (child.name, having(Concepts((child.code,))))
        for child in search.children(session, term.code)
    ]
    rest = sets.difference(
        having(Concepts((term.code,))), sets.union([patients for _, patients in groups])
    )
    groups.append((f"{term.name}, not specified further" if groups else term.name, rest))
    groups.append(
        (
            f"{term.name}: ruled out",
            having(Concepts(search.qualified(session, [term.code], "negated"))),
        )
    )
    return [(name, patients) for name, patients in groups if len(patients)]


def _bands(engine: Engine, term: Term) -> list[tuple[str, Patients]]:
    """Round bands over the whole warehouse's values, so that no edge is any patient's value."""
    rows = engine.session.rows(
        "SELECT patient_num, number FROM patient_value WHERE variable = %s AND number IS NOT NULL ORDER BY 1",
        [term.code],
    )
    if not rows:
        return []
    patients, numbers = (
        np.array([row[0] for row in rows], np.int32),
        np.array([row[1] for row in rows]),
    )
    low, high = np.quantile(numbers, [0.05, 0.95])
    rough = (high - low) / 5 or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
    edges = [
        float(f"{n * step:.12g}")
        for n in range(math.floor(low / step) + 1, math.floor(high / step) + 2)
    ]
    names = [
        f"under {edges[0]:g}",
        *(f"{a:g} to under {b:g}" for a, b in pairwise(edges)),
        f"{edges[-1]:g} or more",
    ]
    band = np.digitize(numbers, edges)
    return [
        (f"{name} ({term.unit})" if term.unit else name, patients[band == i])
        for i, name in enumerate(names)
    ]
