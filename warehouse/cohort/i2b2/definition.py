"""Reads a `query_definition`: its panels, their timing, and temporal constraints."""

import re
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from warehouse.cohort.i2b2.constraints import (
    COMPARISONS,
    TextSearch,
    date_tests,
    text_of,
    value_tests,
)
from warehouse.cohort.i2b2.keys import look_up
from warehouse.cohort.i2b2.temporal import sequence
from warehouse.cohort.model import (
    All,
    AnyOf,
    Criterion,
    Dimension,
    Facts,
    Level,
    Lookup,
    Not,
    Occurrences,
    Query,
    Same,
    StoredSet,
    Test,
    When,
)
from warehouse.errors import InputError
from warehouse.session import Session

LONGEST = 5_000_000
TIMINGS = {
    "ANY": Level.PATIENT,
    "SAME": Level.VISIT,
    "SAMEVISIT": Level.VISIT,
    "SAMEINSTANCENUM": Level.INSTANCE,
}
SETS = {"patient_set_coll_id": Level.PATIENT, "patient_set_enc_id": Level.VISIT}
NUMBERED = {
    "patient": ("patient_num", "patient_dimension"),
    "encounter": ("encounter_num", "visit_dimension"),
}


def definition_in(xml: str | bytes) -> Element:
    """The `query_definition`, alone or inside a whole request message, with no namespaces."""
    if len(xml) > LONGEST:
        raise InputError(f"The query is longer than the limit of {LONGEST:,} bytes.")
    try:
        root = ElementTree.fromstring(xml.lstrip())
    except (ParseError, DefusedXmlException, LookupError) as error:
        raise InputError(f"The query is not plain, well-formed XML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    found: Element | None = next(root.iter("query_definition"), None)
    if found is None:
        raise InputError("The XML has no query_definition.")
    return found


class Reader:
    def __init__(
        self, session: Session, search: TextSearch, saved: Callable[[int], Criterion]
    ) -> None:
        """`saved` gives the criterion of the saved query with a `masterid`."""
        self.session, self.search, self.saved = session, search, saved
        self.notes: list[str] = []

    def query(self, definition: Element) -> Query:
        timing = _timing(definition, "query_timing", Level.PATIENT)
        panels = self._panels(definition, timing)
        events = {
            text_of(one, "query_id"): self._event(one) for one in definition.findall("subquery")
        }
        if not panels and not events:
            raise InputError("The query has no panel.")
        steps: list[tuple[str, Criterion]] = [
            (name, _joined([one[1:] for one in panels[: i + 1]], timing))
            for i, (name, *_) in enumerate(panels)
        ]
        if all(level is Level.PATIENT for _, level, _ in panels) and timing is Level.PATIENT:
            steps = [(name, part) for name, _, part in panels]
        parts: list[Criterion] = [_joined([one[1:] for one in panels], timing)] if panels else []
        if events:
            parts.append(sequence(definition, events, timing is not Level.PATIENT))
            steps.append(("the events, in their order", parts[-1]))
        return Query(parts[0] if len(parts) == 1 else All(tuple(parts)), steps, self.notes)

    def _event(self, subquery: Element) -> Occurrences:
        timing = _timing(subquery, "query_timing", Level.PATIENT)
        joined = _joined([one[1:] for one in self._panels(subquery, timing)], timing)
        return Occurrences(joined.level, joined.part)

    def _panels(self, parent: Element, timing: Level) -> list[tuple[str, Level, Criterion]]:
        panels: list[tuple[str, Level, Criterion]] = []
        for panel in parent.findall("panel"):
            level, inverted = (
                _timing(panel, "panel_timing", timing),
                text_of(panel, "invert") in ("1", "true"),
            )
            items = [self._item(item, panel) for item in panel.findall("item")]
            if not items and not inverted:
                continue
            matching = Same(level, items[0] if len(items) == 1 else AnyOf(tuple(items)))
            names = " or ".join(
                text_of(item, "item_name", text_of(item, "item_key"))
                for item in panel.findall("item")
            )
            name = (f"not ({names})" if items else "everyone") if inverted else names
            panels.append((name, level, Not(matching) if inverted else matching))
        # As in i2b2, exclusions come last.
        return sorted(panels, key=lambda panel: isinstance(panel[2], Not))

    def _item(self, item: Element, panel: Element) -> Criterion:
        key = text_of(item, "item_key")
        if found := re.fullmatch(
            r"(?i)(masterid|patient_set_coll_id|patient_set_enc_id):(\d{1,9})", key
        ):
            kind, number = found[1].lower(), int(found[2])
            if kind == "masterid":
                return self.saved(number)
            if not self.session.value(
                "SELECT count(*) FROM qt_query_result_instance WHERE result_instance_id = %s",
                [number],
            ):
                raise InputError(f"The warehouse has no patient set {number}.")
            return StoredSet(number, SETS[kind])
        term = self._term(key)
        dates = date_tests(panel, "panel_date_from", "panel_date_to")
        dates += [
            test
            for one in item.findall("constrain_by_date")
            for test in date_tests(one, "date_from", "date_to")
        ]
        tests = [
            test
            for one in item.findall("constrain_by_value")
            for test in value_tests(one, False, self.search)
        ]
        if (modifier := item.find("constrain_by_modifier")) is not None:
            qualifier = self._term(text_of(modifier, "modifier_key"), modifier=True)
            term = qualifier and term
            tests += [qualifier] if qualifier else []
            tests += [
                test
                for one in modifier.findall("constrain_by_value")
                for test in value_tests(one, True, self.search)
            ]
        return AnyOf() if term is None else _criterion(term, tests, dates, _times(panel))

    def _term(self, key: str, modifier: bool = False) -> Lookup | None:
        if not modifier and (found := re.fullmatch(r"(?i)(patient|encounter):(.*):(.*)", key)):
            if found[2].upper() != "HIVE" or not re.fullmatch(r"\d{1,10}", found[3]):
                raise InputError("Patients and visits can be named only by their HIVE numbers.")
            column, table = NUMBERED[found[1].lower()]
            return Lookup(column, table, f"{column} = {found[3]}")
        term = look_up(self.session, key, modifier)
        if term is None:
            self.notes.append(f"The ontology does not know '{key}', so it matches no one.")
        return term


def _criterion(term: Lookup, tests: list[Test], dates: list[When], times: Any) -> Criterion:
    """A term on the patient's or visit's own row needs no fact, unless facts are to be tested."""
    own_row = term.table == "visit_dimension" or (term.table == "patient_dimension" and not dates)
    if own_row and not tests and not times:
        return Dimension(term, tuple(dates))
    if term.table in ("visit_dimension", "patient_dimension"):
        term = Lookup(
            term.column,
            f"{term.table} e",
            f"e.{term.column} IN (SELECT {term.column} FROM {term.table} WHERE {term.condition})",
        )
    return Facts(term, (*tests, *dates), times, recorded=term if tests or dates or times else None)


def _joined(panels: list[Any], timing: Level) -> Same:
    """Each panel joins at its own level, even one finer than the query's."""
    finest = max((timing, *(level for level, _ in panels)), key=lambda level: len(level.value))
    return Same(finest, All(tuple(part for _, part in panels)))


def _timing(element: Element, name: str, default: Level) -> Level:
    timing = text_of(element, name).upper()
    if timing and timing not in TIMINGS:
        raise InputError(f"i2b2 has no {name} {timing}.")
    return TIMINGS.get(timing, default)


def _times(panel: Element) -> Any:
    element = panel.find("total_item_occurrences")
    operator, count = (
        "GE" if element is None else element.get("operator", "GE").upper(),
        text_of(panel, "total_item_occurrences", "1"),
    )
    if operator not in COMPARISONS or not re.fullmatch(r"\d{1,9}", count):
        raise InputError(
            "total_item_occurrences must be a whole number, with an operator such as GE."
        )
    return None if operator == "GE" and int(count) <= 1 else (COMPARISONS[operator], int(count))
