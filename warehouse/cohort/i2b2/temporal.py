"""A query's `subquery_constraint`s."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from warehouse.cohort.i2b2.constraints import text_of
from warehouse.cohort.model import Anchor, Link, Occurrences, Sequence
from warehouse.errors import InputError

OPERATORS = {"LESS": "<", "LESSEQUAL": "<=", "EQUAL": "=", "GREATEREQUAL": ">=", "GREATER": ">"}
COLUMNS = {
    "STARTDATE": "start_date",
    "ENDDATE": "end_date",
    "ENCOUNTER_STARTDATE": "visit_start",
    "ENCOUNTER_ENDDATE": "visit_end",
}
PICKS = {"ANY": "any", "FIRST": "first", "LAST": "last"}
UNITS = {unit.upper(): unit for unit in ("second", "minute", "hour", "day", "month", "year")}


def sequence(definition: Element, events: Mapping[str, Occurrences], same_visit: bool) -> Sequence:
    positions = {name.upper(): position for position, name in enumerate(events)}
    links = []
    for constraint in definition.findall("subquery_constraint"):
        first, second = (
            _anchor(constraint.find(name), positions) for name in ("first_query", "second_query")
        )
        order = _choice(constraint, "operator", OPERATORS)
        later, earlier = (first, second) if order.startswith(">") else (second, first)
        links.append(Link(later, order.replace("<", ">"), earlier))
        for span in constraint.findall("span"):
            amount = text_of(span, "span_value")
            if not text_of(span, "units") or not amount:
                continue
            if not re.fullmatch(r"-?\d{1,9}", amount):
                raise InputError("A span_value must be a whole number.")
            bound = _choice(span, "operator", OPERATORS)
            links.append(Link(later, bound, earlier, int(amount), _choice(span, "units", UNITS)))
    return Sequence(tuple(events.values()), tuple(links), whole_days=False, same_visit=same_visit)


def _anchor(element: Element | None, positions: Mapping[str, int]) -> Anchor:
    if element is None:
        raise InputError("A subquery_constraint needs a first_query and a second_query.")
    return Anchor(
        _choice(element, "query_id", positions),
        _choice(element, "aggregate_operator", PICKS),
        _choice(element, "join_column", COLUMNS),
    )


def _choice(element: Element, name: str, known: Mapping[str, Any]) -> Any:
    text = text_of(element, name).upper()
    if text not in known:
        raise InputError(f"A temporal constraint's {name} must be one of {', '.join(known)}.")
    return known[text]
