"""The conditions on one row of a table, in SQL. A fact's row is called `f`."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from typing import assert_never

from warehouse.cohort.model import (
    Age,
    Column,
    Concepts,
    Either,
    FromRows,
    Lookup,
    Number,
    Person,
    Specimens,
    Test,
    When,
)

# For each comparison: the stored comparators with which it holds as asked, and, for a strict one,
# the stored comparator with which it holds at the bound too. This is i2b2's table.
STORED = {
    ">": (("E", "GE"), "G"),
    ">=": (("E", "GE", "G"), None),
    "<": (("E", "LE"), "L"),
    "<=": (("E", "LE", "L"), None),
    "=": (("E",), None),
}
ATTRIBUTES = {
    "sex": "sex_cd",
    "race": "race_cd",
    "age": "CASE WHEN index_date IS NULL THEN coalesce(age_at_index, age_in_years_num) ELSE age_at_index END",
    "died": "has_died(vital_status_cd, death_date)",
}


def literal(value: str | int | Decimal | bool | datetime | None) -> str:
    """The value as SQL that means the same in any session, whatever its settings."""
    if isinstance(value, datetime):
        return f"timestamp '{value.isoformat(' ')}'"
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if not isinstance(value, str):
        return "NULL" if value is None else str(value).lower()
    quoted = "'" + value.replace("\x00", " ").replace("'", "''") + "'"
    # A line break is escaped too, so that indenting a statement cannot change it.
    escaped = quoted.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
    return quoted if escaped == quoted else f"E{escaped}"


def listed(values: Iterable[str | int]) -> str:
    return "(" + (", ".join(map(literal, values)) or "NULL") + ")"


def codes(subject: Concepts | Lookup) -> str:
    """What follows IN."""
    if isinstance(subject, Lookup):
        return f"(SELECT {subject.column} FROM {subject.table} WHERE {subject.condition})"
    if not subject.with_descendants:
        return listed(subject.codes)
    return f"(SELECT descendant FROM term_closure WHERE ancestor IN {listed(subject.codes)})"


def about(subject: Concepts | Lookup, row: str = "f") -> str:
    column = subject.column if isinstance(subject, Lookup) else "concept_cd"
    return f"{row}.{column} IN {codes(subject)}"


def passes(test: Test, row: str = "f") -> str:
    match test:
        case Lookup():
            return about(test, row)
        case Number():
            return f"{row}.valtype_cd = 'N' AND ({_number(test)})"
        case Column(name, comparison, values):
            cell = f"{row}.{name}"
            if comparison == "like":
                return f"{cell} LIKE {literal(values[0])}"
            if values == ("",) and comparison == "in":
                cell = f"coalesce({cell}, '')"
            return f"{cell} {comparison.upper()} {listed(values)}"
        case When(column, comparison, moment):
            return f"{row}.date_kind = 'C' AND {row}.{column} {comparison} {literal(moment)}"
        case Age(comparison, years):
            return (
                f"(SELECT age_on(p, {row}.start_date) FROM patient_dimension p WHERE p.patient_num = "
                f"{row}.patient_num AND p.date_kind = {row}.date_kind) {comparison} {literal(years)}"
            )
        case FromRows(row_nums):
            return f"{row}.row_num IN {listed(row_nums)}"
        case Either(alternatives):
            each = (" AND ".join(passes(one, row) for one in tests) for tests in alternatives)
            return "(" + (" OR ".join(each) or "false") + ")"
    assert_never(test)


def person(criterion: Person) -> str:
    attribute = ATTRIBUTES[criterion.attribute]
    if criterion.comparison is None:
        return f"({attribute}) IS NOT NULL"
    return f"{attribute} {criterion.comparison} {literal(criterion.value)}"


def specimen(criterion: Specimens) -> str:
    described = "(material, sample_material, preservation, level)"
    conditions = [f"{literal(word)} IN {described}" for word in criterion.words]
    availability = {True: ["available"], None: ["availability = 'unknown'"], False: []}
    return " AND ".join(conditions + availability[criterion.available]) or "true"


def _number(test: Number) -> str:
    value = literal(test.value)
    if test.comparison == "between":
        upper = literal(test.upper)
        return (
            f"f.tval_char = 'E' AND f.nval_num BETWEEN {value} AND {upper}"
            f" OR f.nval_num >= {value} AND f.nval_high <= {upper}"
        )
    if test.comparison == "<>":
        return (
            f"(f.nval_num = {value}) = (f.tval_char = 'NE')"
            f" AND ({value} BETWEEN f.nval_num AND f.nval_high) IS NOT TRUE"
        )
    comparators, at_bound = STORED[test.comparison]
    ways = [f"f.nval_num {test.comparison} {value} AND f.tval_char IN {listed(comparators)}"]
    if at_bound:
        ways.append(f"f.nval_num {test.comparison}= {value} AND f.tval_char = '{at_bound}'")
    if test.comparison.startswith("<"):
        ways.append(f"f.nval_high {test.comparison} {value}")
    return " OR ".join(ways)
