"""Guesses what a column means from its name and its values."""

import re
from dataclasses import replace
from functools import cache, partial
from typing import Any

import polars as pl

from etl.draft.identifiers import words
from etl.draft.sheet import Column
from etl.mapping import words as spellings
from etl.reading.header import plain
from warehouse import units
from warehouse.ontology import systems
from warehouse.ontology.terms import fold
from warehouse.ontology.variables import OLDEST_AGE, built_in

PATIENT_ID = (
    r"^(?:mrn|(?:bcr )?(?:patient|subject|person|participant|case|pt|pat|record)"
    r"(?: ?(?:id|no|nr|num|number|barcode))?)$"
)
# Words that say only that a column is a date, or the patient's.
FILLER = re.compile(r"\b(?:date|dt|of|on|at|the|patient|patients|s)\b")
# Words that a header may add to a built-in variable's name.
QUALIFIER = re.compile(
    r"^(?:lesion|neoplasm|primary|tumou?r|uicc|ajcc|tnm) | (?:given|received|n)$"
)
# A key of `patients` -> its column's whole name without FILLER, and the kind that it must be.
PERSONAL = {
    "sex": (r"sex|gender|sesso", "text"),
    "birth_date": (r"birth(?:date|day)?|dob|born|data di nascita", "date"),
    "death_date": (r"death(?:date)?|dod|died|deceased", "date"),
    "last_contact": (r"last (?:contact|seen|follow ?up|visit|alive)", "date"),
    "index_date": (r"(?:(?:first|initial|primary) )?(?:diagnosis|diagnosed|dx)|index", "date"),
    "age_at_index": (r"age(?: (?:diagnosis|dx|index))?(?: years)?", "number"),
}
VITAL_STATUS = r"(?:vital |(?:overall )?survival |os )?status|(alive)|(death|dead|died|deceased)"
SURVIVAL = r"(?:overall survival|survival|os|follow ?up)(?: time)? (days|months|years)"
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


def is_id(name: str) -> bool:
    return words(name) == "id" or bool(re.search(PATIENT_ID, words(name)))


def subject(header: str) -> str:
    return " ".join(FILLER.sub("", words(header)).split())


def personal_field(column: Column) -> tuple[str, Any] | None:
    """The key of `patients` that the column plainly is, and its field."""
    name = subject(column.name)
    for key, (pattern, kind) in PERSONAL.items():
        fits = column.kind == kind and re.fullmatch(pattern, name)
        if fits and (key != "sex" or _share(column, partial(_means, spellings.SEX)) > 0.5):
            return key, column.name
    if column.kind == "number" and (found := re.fullmatch(SURVIVAL, name)):
        return "status_date", {"days": column.name, "unit": found[1]}
    if found := re.fullmatch(VITAL_STATUS, name):
        answers = (
            {"yes": "alive", "no": "dead"}
            if found[1]
            else {"yes": "dead", "no": "alive"}
            if found[2]
            else {}
        )
        meanings = {
            text: vital(text) or answers.get(_means(spellings.YES_NO, text) or "")
            for text in column.items().unique().sort().head(20)
        }
        if meanings and all(meanings.values()):
            return "vital_status", {"column": column.name, "map": meanings}
    return None


def vital(text: str) -> str | None:
    dead, alive = (
        re.search(rf"\b(?:{stems})\b", fold(text))
        for stems in ("dead|died|deceased|expired", "alive|living")
    )
    return None if bool(dead) == bool(alive) else "dead" if dead else "alive"


def is_assertion(column: Column) -> bool:
    named = re.search(r"certain|status|verif|assertion", words(column.name))
    return bool(named) and _share(column, partial(_means, spellings.ASSERTION)) > 0.5


def code_system(column: Column) -> str | None:
    if re.fullmatch(r"(?:drug|medication|agent|regimen)s?(?: name)?", words(column.name)):
        return systems.DRUG if column.kind == "text" else None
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


def namesakes(column: Column) -> list[str]:
    """The built-in variables that the column is named like."""
    name = subject(column.name) if column.kind == "date" else words(stated_unit(column)[0])
    spelled = {plain(name), plain(QUALIFIER.sub("", name))}
    return [code for code, names in _plain_names().items() if spelled & names]


def built_in_names() -> dict[str, list[str]]:
    return {code: [code, one.name or code, *one.synonyms] for code, one in built_in().items()}


@cache
def _plain_names() -> dict[str, set[str]]:
    names = {code: set(map(plain, own)) for code, own in built_in_names().items()}
    names["HER2_IHC"].add("her2")  # if it holds scores
    return names


def built_in_variable(column: Column) -> str | None:
    """The built-in variable that the column plainly is. A size with no unit is not plainly one."""
    _, unit = stated_unit(column)
    for code in namesakes(column):
        variable = built_in()[code]
        if variable.type == "category" and _share(column, variable.match) > 0.5:
            # Numbers may be another scheme's codes, of which the commonest fits by chance.
            distinct = replace(column, texts=column.items().unique(), listing=False)
            if column.kind != "number" or _share(distinct, variable.match) > 0.5:
                return code
        if variable.type == "event" and (column.kind == "date" or is_yes_no(column)):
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
