"""What an item's key stands for in i2b2's ontology."""

import re

from warehouse.cohort.conditions import literal
from warehouse.cohort.model import Lookup
from warehouse.errors import InputError
from warehouse.session import Session

IDENTIFIER = re.compile(r"[a-z_][a-z0-9_]*")
OPERATORS = (
    "like",
    "=",
    "<>",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "in",
    "not in",
    "between",
    "is",
    "is not",
)
QUOTED = re.compile(r"'(?:[^']|'')*'")
# Where to look for a path that has no row in the ontology.
PATHS = {
    "concept": Lookup("concept_cd", "concept_dimension", "concept_path"),
    "provider": Lookup("provider_id", "provider_dimension", "provider_path"),
    "modifier": Lookup("modifier_cd", "modifier_dimension", "modifier_path"),
}


def look_up(session: Session, key: str, modifier: bool = False) -> Lookup | None:
    """None if the warehouse does not know the key. Its table code, \\\\CODE, plays no part."""
    path = re.sub(r"^\\\\[^\\]*", "", key)
    if not path.strip("\\"):
        return None
    path += "" if path.endswith("\\") else "\\"
    rows = session.rows(
        """SELECT lower(c_facttablecolumn), lower(c_tablename), lower(c_columnname),
                  upper(c_columndatatype), lower(c_operator), c_dimcode
           FROM i2b2 WHERE c_fullname = %s AND (m_applied_path <> '@') = %s
           ORDER BY m_exclusion_cd IS NOT NULL, c_synonym_cd LIMIT 1""",
        [path, modifier],
    )
    if rows:
        return _term(key, *(cell.strip() if i < 5 else cell for i, cell in enumerate(rows[0])))
    for kind in ("modifier",) if modifier else ("concept", "provider"):
        place = PATHS[kind]
        condition = f"{place.condition} LIKE {_pattern(path)}"
        if session.value(f"SELECT EXISTS (SELECT FROM {place.table} WHERE {condition})"):
            return Lookup(place.column, place.table, condition)
    return None


def _term(
    key: str, column: str, table: str, tested: str, kind: str, operator: str, code: str
) -> Lookup:
    """The code may be SQL. It only ever runs with a researcher's rights."""
    column = column.removeprefix("observation_fact.")
    sound = all(map(IDENTIFIER.fullmatch, (column, table, tested))) and operator in OPERATORS
    written = code.strip()
    if operator == "like" and not written.startswith("'"):
        operand = _pattern(code if code.endswith(("\\", "%")) else code + "\\")
    elif operator == "like":
        operand = written.replace("\\", "\\\\")
    elif operator.endswith("in"):
        if kind == "T" and not written.startswith(("'", "(")):
            written = ", ".join(literal(value.strip()) for value in written.split(","))
        operand = written if written.startswith("(") else f"({written})"
    elif (
        kind == "T" and operator not in ("between", "is", "is not") and not written.startswith("'")
    ):
        operand = literal(code)
    else:
        operand = written
    outside = QUOTED.sub("", operand)
    if not sound or re.search(r";|--|/\*|'", outside) or outside.count("(") != outside.count(")"):
        raise InputError(f"The ontology's term {key} is not a single, plain condition.")
    return Lookup(column, table, f"{tested} {operator.upper()} {operand}")


def _pattern(path: str) -> str:
    """As in i2b2, a backslash is itself, and _ and % stay wildcards."""
    return literal(path.replace("\\", "\\\\") + ("" if path.endswith("%") else "%"))
