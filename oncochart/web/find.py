"""Find patients: terms, criteria, and the counts that follow."""

from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any

from starlette.responses import Response

from oncochart.web.criteria import composed
from oncochart.web.visit import TOLD, Visit
from warehouse.errors import InputError
from warehouse.ontology.search import SEARCH_HINT

# What the page keeps from one change to the next, besides the criteria.
KEPT = ("q", "under", "by")
USUAL_BREAKDOWNS = ("sex", "age", "vital status")
MOST_TERMS = 200


def find(visit: Visit, refusal: str = "") -> Response:
    values: dict[str, Any] = {"answer": None, "terms": [], "term": None, "term_error": ""}
    try:
        values["answer"] = _answer(visit)
    except TOLD as error:
        refusal = refusal or str(error)
    try:
        values |= _browse(visit)
    except TOLD as error:
        values["term_error"] = str(error)
    refusal = refusal.replace(SEARCH_HINT, "Search for it on the left.")
    status = 400 if refusal else 200
    return visit.page("find.html", status, error=refusal, kept=KEPT, **values)


def add(visit: Visit) -> Response:
    """A criterion joins the list only if it can be answered."""
    try:
        if not (text := composed(visit.fields)):
            return visit.go("/", *KEPT)
        if visit.is_masked:
            _count(visit, text, [])
        else:
            visit.warehouse.cohort(text)
    except TOLD as error:
        return find(visit, str(error))
    join = visit.criteria.widening if visit.text("mode") == "or" else visit.criteria.adding
    return visit.go("/", "by", criteria=join(text))


def _answer(visit: Visit) -> dict[str, Any]:
    by = [*USUAL_BREAKDOWNS, *([visit.text("by")] if visit.text("by") else [])]
    answer = _count(visit, visit.criteria.expression, list(dict.fromkeys(by)))
    answer["breakdowns"] = {
        name: [row for row in rows if row["patients"] != 0]
        for name, rows in groupby(answer["breakdowns"], itemgetter("by"))
    }
    return answer


def _count(visit: Visit, expression: str, by: list[str]) -> dict[str, Any]:
    if visit.is_masked:
        return visit.warehouse.masked_counts(str(visit.visitor.name), expression, by=by)
    with visit.warehouse.snapshot():
        cohort = visit.warehouse.cohort(expression)
        return {
            "count": cohort.count,
            "notes": cohort.notes,
            "attrition": cohort.attrition().records(),
            "breakdowns": cohort.breakdown(*by).records(),
            "sql": cohort.sql,
        }


def _browse(visit: Visit) -> dict[str, Any]:
    code, words = visit.text("under"), visit.text("q")
    terms = _terms(visit, None, code) if code or not words else _terms(visit, words, None)
    term = terms.pop(0) if code and terms else None
    if term:
        term["spelling"] = term["code"]
        with suppress(InputError):  # other terms have its name
            if _terms(visit, None, term["name"])[0]["code"] == term["code"]:
                term["spelling"] = term["name"]
    for one in terms:
        one["name"] = one["name"].strip()
    return {"term": term, "terms": terms[:MOST_TERMS], "more": max(len(terms) - MOST_TERMS, 0)}


def _terms(visit: Visit, words: str | None, under: str | None) -> list[dict[str, Any]]:
    warehouse = visit.warehouse
    if visit.is_masked:
        answer = warehouse.masked_counts(str(visit.visitor.name), search=words, under=under)
        return list(answer["terms"])
    return (warehouse.search(words) if words else warehouse.tree(under or None, 1)).records()
