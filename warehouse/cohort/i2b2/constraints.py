"""An item's constraints on values and dates."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal, InvalidOperation
from xml.etree.ElementTree import Element

from warehouse.cohort.model import Column, Comparison, FromRows, Number, Test, When
from warehouse.errors import InputError

# Given a PostgreSQL tsquery, the source rows whose report matches it.
TextSearch = Callable[[str], tuple[int, ...]]

COMPARISONS: dict[str, Comparison] = {
    "EQ": "=",
    "NE": "<>",
    "GT": ">",
    "GE": ">=",
    "LT": "<",
    "LE": "<=",
}
PATTERNS = {
    "LIKE": "{}%",
    "LIKE[BEGIN]": "{}%",
    "LIKE[END]": "%{}",
    "LIKE[CONTAINS]": "%{}%",
    "LIKE[EXACT]": "{}",
}
# For each type that is tested as text: its valtype_cd, and its column.
TEXTS = {"TEXT": ("T", "tval_char"), "MODIFIER": ("M", "tval_char"), "FLAG": (None, "valueflag_cd")}


def text_of(element: Element, name: str, default: str = "") -> str:
    return (element.findtext(name) or "").strip() or default


def value_tests(element: Element, on_modifier: bool, search: TextSearch) -> list[Test]:
    kind, operator = (text_of(element, f"value_{name}").upper() for name in ("type", "operator"))
    wanted = text_of(element, "value_constraint")
    if not kind or not operator:
        return []
    own_row: list[Test] = (
        [] if on_modifier or kind == "MODIFIER" else [Column("modifier_cd", "in", ("@",))]
    )
    if kind == "NUMBER":
        return [*own_row, _number(operator, wanted)]
    if kind == "LARGETEXT":
        query = wanted if operator == "CONTAINS[DATABASE]" else _any_word(wanted)
        return [*own_row, Column("valtype_cd", "in", ("B",)), FromRows(search(query))]
    if kind not in TEXTS:
        raise InputError(f"i2b2 has no value type {kind}.")
    valtype, column = TEXTS[kind]
    typed = [Column("valtype_cd", "in", (valtype,))] if valtype else []
    return [*own_row, *typed, _text(kind, column, operator, wanted)]


def date_tests(parent: Element, start: str, end: str) -> list[When]:
    """The clock time counts, and the offset from UTC does not. An upper bound does not cover its
    whole day, but only the rest of its second."""
    tests = []
    for name, comparison in ((start, ">"), (end, "<")):
        element = parent.find(name)
        if element is None or not (element.text or "").strip():
            continue
        found = re.match(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d)?", (element.text or "").strip())
        try:
            moment = datetime.fromisoformat(found[0] if found else "")
        except ValueError:
            raise InputError(f"The query's {name} is not a date.") from None
        inclusive = element.get("inclusive", "yes").lower() != "no"
        column = "end_date" if element.get("time", "").lower() == "end_date" else "start_date"
        moment += timedelta(seconds=0.99 * (comparison == "<"))
        tests.append(When(column, comparison + "=" * inclusive, moment))  # type: ignore[arg-type]
    return tests


def _number(operator: str, wanted: str) -> Number:
    try:
        bounds = [Decimal(bound) for bound in re.split(r"(?i)\s+and\s+", wanted)]
    except InvalidOperation:
        bounds = []
    if all(bound.is_finite() and abs(bound.adjusted()) < 100 for bound in bounds):
        if operator == "BETWEEN" and len(bounds) == 2:
            return Number("between", *bounds)
        if operator in COMPARISONS and len(bounds) == 1:
            return Number(COMPARISONS[operator], *bounds)
    raise InputError(f"'{operator} {wanted}' is not a constraint on a number.")


def _text(kind: str, column: str, operator: str, wanted: str) -> Column:
    if operator == "IN":
        quoted = [text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", wanted)]
        return Column(
            column, "in", tuple(quoted or (text.strip() for text in wanted.strip("()").split(",")))
        )
    if operator == "EQ":
        return Column(column, "in", (wanted,))
    if operator == "NE":
        return Column(column, "not in", (wanted, "") if kind == "TEXT" else (wanted,))
    if operator in PATTERNS and kind == "TEXT":
        return Column(column, "like", (PATTERNS[operator].format(wanted.replace("\\", "\\\\")),))
    raise InputError(f"i2b2 does not allow {operator} on a value of type {kind}.")


def _any_word(wanted: str) -> str:
    """Words are alternatives, unless AND or NOT joins them; words in quotation marks are a phrase."""
    query = joiner = ""
    for phrase, word in re.findall(r'"([^"]*)"|(\S+)', wanted):
        if word in ("AND", "OR", "NOT"):
            joiner = {"AND": " & ", "OR": " | ", "NOT": " & !"}[word]
        elif words := re.findall(r"[\w/.]*\w", phrase or word.replace("'", "")):
            start = (joiner or " | ") if query else "!" * joiner.endswith("!")
            query += (
                f"{start}({(' <-> ' if phrase else ' | ').join(words)}{':*' * word.endswith('*')})"
            )
            joiner = ""
    return query
