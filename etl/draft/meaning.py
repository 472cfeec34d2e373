"""Guesses what a column means from its name and its values."""

import re
from functools import partial
from typing import Any

import polars as pl

from etl.draft.identifiers import words
from etl.draft.sheet import Column
from etl.mapping import words as spellings
from etl.reading.header import plain
from warehouse import units
from warehouse.ontology import systems
from warehouse.ontology.terms import fold
from warehouse.ontology.variables import built_in

OLDEST_AGE = 90
PATIENT_ID = (
    r"^(?:mrn|(?:bcr )?(?:patient|subject|person|participant|case|pt|record)"
    r"(?: ?(?:id|no|nr|num|number|barcode))?)$"
)
# A key of `patients` -> the names that its column goes by, and the kind that it must be.
PERSONAL = {
    "sex": (r"^(?:sex|gender|sesso)$", "text"),
    "birth_date": (r"birth|^dob$|^born|nascita", "date"),
    "death_date": (r"death|^dod$|^died|deceased", "date"),
    "last_contact": (r"last (?:contact|seen|follow|visit)", "date"),
    "index_date": (r"diagnos|\bdx\b|^index", "date"),
    "vital_status": (r"^(?:vital status|status|alive)$", "text"),
    "age_at_index": (
        r"^(?:patient )?age(?: (?:at )?(?:diagnosis|dx|index))?(?: years)?$",
        "number",
    ),
}
VOCABULARIES = {"sex": spellings.SEX, "vital_status": spellings.VITAL_STATUS}
ROLES = {
    "outcome": r"surviv|death|died|dead|relapse|recurr|progress|follow|vital|outcome|response"
    r"|\b(?:os|dfs|pfs|rfs)\b",
    "treatment": r"therap|treat|surg|chemo|radiation|drug|regimen|ectomy",
}
# Words that identify nobody, however few patients have them.
HARMLESS = re.compile(
    r"positive|negative|equivocal|left|right|bilateral|low|intermediate|moderate|high|normal|abnormal"
    r"|yes|no|none|other|present|absent|pre|peri|post|never|former|current|alive|dead"
    r"|(?:stage |grade )?(?:[iv]{1,3}|\d)[a-c+]?|\d\+\d|[ycp]{0,2}[tnm]\d[a-d]?|[a-z]"
)


def personal_key(column: Column) -> str | None:
    for key, (pattern, kind) in PERSONAL.items():
        if column.kind == kind and re.search(pattern, words(column.name)):
            known = VOCABULARIES.get(key)
            if known is None or _share(column, partial(_means, known)) > 0.9:
                return key
    return None


def code_system(column: Column) -> str | None:
    hinted = re.search(r"icd|diagnos|\bdx\b", words(column.name))
    for system, mark in ((systems.ICDO3, "/"), (systems.ICD10, r"\.")):
        likely = hinted or _share(column, re.compile(mark).search) > 0.5
        if likely and _share(column, partial(systems.spell, system)) > 0.9:
            return system
    return None


def stated_unit(column: Column) -> tuple[str, str | None]:
    """The header without its unit, and the unit: "Size (cm)" and size_cm both have one."""
    found = re.fullmatch(
        r"(.+?)\s*(?:[(\[](.+)[)\]]|[ _](mm|cm|kg|ml|%|days|months|years))",
        column.name,
        re.IGNORECASE,
    )
    unit = found and (found[2] or found[3])
    return (found[1], unit) if found and unit and units.is_known(unit) else (column.name, None)


def built_in_variable(column: Column) -> str | None:
    """The built-in variable that the column plainly is. A size with no unit is not plainly one."""
    name, unit = stated_unit(column)
    for code, variable in built_in().items():
        if plain(name) not in map(plain, [code, variable.name or code, *variable.synonyms]):
            continue
        if variable.type == "category" and _share(column, variable.match) > 0.9:
            return code
        if variable.type == "event" and is_yes_no(column):
            return code
        if variable.type == "number" and column.kind == "number":
            if unit and variable.unit:
                return code if units.factor(unit, variable.unit) else None
            return code if variable.unit != "mm" else None
    return None


def is_yes_no(column: Column) -> bool:
    return (
        column.kind == "text"
        and _share(column, lambda text: fold(text) in ("yes", "no", "y", "n", "true", "false"))
        > 0.9
    )


def new_variable(column: Column) -> dict[str, Any]:
    name, unit = stated_unit(column) if column.kind == "number" else (column.name, None)
    variable: dict[str, Any] = {"name": column.name[:200]}
    for role, pattern in ROLES.items():
        if re.search(pattern, words(column.name)):
            variable.setdefault("role", role)
    if column.kind == "number":
        variable |= {"type": "number"} | ({"unit": unit} if unit else {})
        if re.search(r"\bage\b|^età", words(name)) and unit in (None, "years"):
            variable["cap"] = OLDEST_AGE
    return variable


def shared_values(column: Column, patients: pl.Series, least: int) -> list[str]:
    """The values that enough patients share, each in its commonest spelling."""
    pairs = pl.DataFrame({"text": column.texts, "patient": patients}).drop_nulls()
    if column.listing:
        pairs = pairs.with_columns(pl.col("text").str.split(",")).explode("text")
    holders: dict[str, set[str]] = {}
    spelled: dict[str, str] = {}
    for text, who in (
        pairs.group_by("text")
        .agg("patient")
        .sort(-pl.col("patient").list.len().cast(pl.Int64), "text")
        .rows()
    ):
        holders.setdefault(fold(text), set()).update(who)
        spelled.setdefault(fold(text), text.strip())
    return [
        spelled[value]
        for value in sorted(holders)
        if 0 < len(spelled[value]) <= 255
        and value not in spellings.MISSING
        and (len(holders[value]) >= least or HARMLESS.fullmatch(value))
    ]


def _share(column: Column, test: Any) -> float:
    counted = column.items().value_counts(name="n").rows()
    return sum(n for text, n in counted if test(text) not in (None, False)) / max(
        1, sum(n for _, n in counted)
    )


def _means(known: spellings.Words, text: str) -> str | None:
    return known.get(fold(text))
