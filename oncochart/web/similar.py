"""Similar patients, what makes them alike, and how they fared."""

import re
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup
from starlette.responses import Response

from oncochart import likeness
from oncochart.explanations import HEADINGS, in_words
from oncochart.neighbours import Neighbours
from oncochart.render.curves import DAYS_A_YEAR, survival_curves
from oncochart.values import description_of
from oncochart.web.visit import TOLD, Visit
from warehouse.errors import InputError

KEPT = ("patient", "like", "lam", "k", "case_base")
MOST_HITS, SHOWN_VARIABLES = 200, 4
# Every member is compared with every patient, and that cannot be cancelled halfway.
MOST_MEMBERS = 5000


def similar(visit: Visit) -> Response:
    values: dict[str, Any] = {"found": None, "error": ""}
    try:
        with visit.warehouse.snapshot():
            values |= _search(visit)
    except TOLD as error:
        values["error"] = str(error)
    status = 400 if values["error"] else 200
    return visit.page(
        "similar.html",
        status,
        kept=KEPT,
        most=MOST_HITS,
        case_bases=list(likeness.listing(visit.visitor.database.home)),
        **values,
    )


def _search(visit: Visit) -> dict[str, Any]:
    warehouse, patient = visit.warehouse, visit.patient()
    like = description_of([one for one in re.split("[,;]", visit.text("like")) if one.strip()])
    if patient is not None and like:
        raise InputError("Give a patient's number or describe a new patient, but not both.")
    if patient is None and not like and not visit.criteria.active:
        return {}
    cohort = visit.cohort() if patient is None and not like else None
    if cohort is not None and (size := cohort.count) > MOST_MEMBERS:
        raise InputError(
            f"This cohort has {size:,} patients, and the workbench widens up to {MOST_MEMBERS:,}. "
            "Narrow it, or use: oncochart similar --cohort"
        )
    found = warehouse.similar(
        patient,
        cohort=None if cohort is None else visit.criteria.unnamed,
        like=like or None,
        k=int(visit.number("k", 20, 1, MOST_HITS)),
        lam=visit.number("lam", 0, 0, 1) if visit.text("lam") else None,
        case_base=visit.text("case_base") or None,
    )
    hits = found.table.to_dicts()
    if not hits:
        raise InputError("There is no other patient to compare with.")
    numbers = [hit["patient_num"] for hit in hits]
    outcomes = warehouse.outcomes(numbers)
    groups = {"Similar": outcomes.people.records()}
    if cohort is not None:
        groups["Cohort"] = cohort.members(0, MOST_MEMBERS).records()
    compared = visit.patient("compare")
    heaviest = sorted(found.variables, key=lambda name: -found.weights[name])
    return {
        "found": found,
        "titles": warehouse.titles(found.variables),
        "hits": hits,
        "shown": heaviest[:SHOWN_VARIABLES],
        "pair": _side_by_side(found, numbers.index(compared) if compared in numbers else 0),
        "outcomes": outcomes,
        "fared": {one["patient_num"]: _fared(one) for one in groups["Similar"]},
        "survival": _survival(groups),
    }


def _side_by_side(found: Neighbours, at: int) -> dict[str, Any]:
    hit, why = found.table.row(at, named=True), found.explain(at + 1)[at]
    asked = found.asked
    if "nearest_member" in hit:
        asked = asked.filter(pl.col("patient_num") == hit["nearest_member"])
    words = in_words(why, {}, {})
    concepts = {HEADINGS[key]: words[key] for key in words if key not in ("shares", "missing")}
    return {
        "hit": hit,
        "asked": asked.row(0, named=True),
        "shares": why["shares"],
        "concepts": concepts,
    }


def _fared(person: dict[str, Any]) -> str:
    if person["died"] is None:
        return ""
    days = person["survival_days"]
    since = "" if days is None else f", {days / DAYS_A_YEAR:.1f} y"
    return ("Died" if person["died"] else "Alive") + since


def _survival(groups: dict[str, list[dict[str, Any]]]) -> Markup | None:
    curves = {}
    for name, people in groups.items():
        known = [
            (one["survival_days"] / DAYS_A_YEAR, one["died"])
            for one in people
            if one["died"] is not None
            and one["survival_days"] is not None
            and one["survival_days"] >= 0
        ]
        if known:
            years, died = zip(*known, strict=True)
            curves[name] = np.array(years), np.array(died)
    return (
        survival_curves(curves, "Years from the index date", 420, 300, "Alive") if curves else None
    )
