"""Drafts the configuration of one table."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from etl.draft import censoring, layouts, meaning
from etl.draft.identifiers import why_identifying, words
from etl.draft.sheet import Column, Sheet
from warehouse.errors import InputError, suggestion
from warehouse.ontology.terms import fold
from warehouse.ontology.variables import built_in

LEAST_PATIENTS = 5
REPORT_LENGTH = 200
DAY, MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])"
SIX_DIGIT_DATE = rf"^(?:{DAY}{MONTH}\d\d|{MONTH}{DAY}\d\d|\d\d{MONTH}[0-3]\d)$"
# The columns of a table that has one fact a row.
LONG_LAYOUT = {
    "code": r"^(?:code|test|test code|concept|concept cd|loinc|analyte|variable)$",
    "value": r"^(?:value|result)$",
    "unit": r"^units?$",
    "end": r"^(?:end|stop)(?: date)?$",
    "date": r"^(?:date|start|start date|admitted|admission(?: date)?|time|when)$",
    "visit": r"^(?:(?:visit|encounter|admission)(?: ?id)?|(?:visit|case) (?:no|nr|number))$",
}
CODE_NAME = r"(?:test|code|analyte) (?:name|description)"


@dataclass
class Draft:
    """A source's settings and variables, in the shape of the TOML."""

    name: str
    source: dict[str, Any]
    variables: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Column -> why it is not loaded.
    left_out: dict[str, str] = field(default_factory=dict)
    # Column -> what it was taken for, where that is more than a variable of its own name.
    taken: dict[str, str] = field(default_factory=dict)
    one_row_a_patient: bool = True


def slug(text: str) -> str:
    return re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text)).strip("_")[:32] or "_"


def find_id(sheet: Sheet) -> str:
    for pattern in (meaning.PATIENT_ID, r"^id$"):
        # Beside a patient's number, a case's is a visit's.
        for name in sorted(sheet.columns, key=lambda name: words(name).startswith("case")):
            if re.search(pattern, words(name)):
                return name
    raise InputError(f"{sheet.origin}: name the column that identifies the patient, with --id.")


def draft_source(
    sheet: Sheet, name: str, patient: str, keep: Collection[str] = (), keep_dates: bool = False
) -> Draft:
    """`keep` names columns to load whole although they look identifying or have rare values."""
    for kept in keep:
        if kept not in sheet.columns:
            raise InputError(
                f"{sheet.origin} has no column '{kept}'.{suggestion(kept, sheet.columns)}"
            )
    ids = sheet.columns[patient].texts
    draft = Draft(name, sheet.dialect.model_dump(exclude_defaults=True) | {"patient": patient})
    draft.one_row_a_patient = ids.n_unique() == len(ids)
    columns = {key: column for key, column in sheet.columns.items() if key != patient}
    facts: list[dict[str, Any]] = []
    if not draft.one_row_a_patient:
        facts += _long_layout(draft, columns)
    draft.source |= layouts.other_parts(draft.name, draft.source, columns, ids, LEAST_PATIENTS)
    if draft.one_row_a_patient and (found := censoring.recurrence(columns)):
        facts.append(found[0])
        for used, what in zip(found[1], ("RECURRENCE", "the time of that"), strict=False):
            draft.taken[columns.pop(used).name] = what
    doubt = next((name for name, column in columns.items() if meaning.is_assertion(column)), None)
    personal: dict[str, Any] = {}
    for column in columns.values():
        key, own = meaning.personal_field(column) or ("", None)
        reason = _why_not(column, keep_dates) if column.name not in keep else None
        lasting = draft.one_row_a_patient or key in ("sex", "birth_date", "death_date")
        if key and key not in personal and lasting:
            personal[key] = own
            draft.taken[column.name] = key.replace("status_date", "survival time").replace("_", " ")
        elif _is_report(column) and "reports" not in draft.source:
            draft.source["reports"] = {"text": column.name}
            draft.taken[column.name] = "a report"
        elif reason:
            draft.left_out[column.name] = reason
        elif fact := _fact(draft, column, ids, 1 if column.name in keep else LEAST_PATIENTS, facts):
            facts.append(fact)
    diagnoses = [
        fact
        for fact in facts
        if "code" in fact and "value" not in fact and fact["system"] != "DRUG"
    ]
    if doubt and len(diagnoses) == 1:
        diagnoses[0]["assertion"] = doubt
        draft.taken[doubt] = "whether the diagnosis is confirmed"
        for fact in [one for one in facts if one.get("value") == doubt]:
            facts.remove(fact)
            draft.variables.pop(fact["variable"], None)
    draft.source |= {"patients": personal, "facts": facts}
    return draft


def _why_not(column: Column, keep_dates: bool) -> str | None:
    if column.kind == "empty":
        return "it is empty"
    name = words(column.name)
    if (
        re.search(r"birth|\b(?:dob|yob|born)\b", name)
        and "weight" not in name
        and not column.name.endswith("s")
    ):
        return "it could give away an age over 89"
    if column.kind != "date" and not keep_dates and _tells_when(column, name):
        return "it seems to hold dates or years, which cannot be shifted (see `date_format`)"
    return why_identifying(column)


def _tells_when(column: Column, name: str) -> bool:
    texts = column.items()
    years = texts.str.contains(r"(?:^|\D)(?:19[3-9]\d|20[0-4]\d)(?:$|[^\d.])").mean() > 0.9  # type: ignore[operator]
    named = re.search(r"\b(?:date|dt|timestamp)\b|date$", name) and texts.str.contains(r"\d").any()
    serial_days = texts.str.contains(r"^[2-5][0-9]{4}(?:\.[0-9]+)?$").mean() > 0.9  # type: ignore[operator]
    six_digits = texts.str.contains(SIX_DIGIT_DATE).all() and (texts.str.len_bytes() == 6).any()
    return bool(years or named or serial_days or six_digits)


def _is_report(column: Column) -> bool:
    lengths = column.items().str.len_chars()
    named = re.search(r"report|^text$|findings|referto", words(column.name))
    return column.kind == "text" and lengths.sum() > (20 if named else REPORT_LENGTH) * len(lengths)


def _long_layout(draft: Draft, columns: dict[str, Column]) -> list[dict[str, Any]]:
    """Takes out of `columns` those that say when, in which visit, and which code."""
    found = {
        key: name
        for key, pattern in LONG_LAYOUT.items()
        for name in reversed(columns)
        if re.search(pattern, words(name))
        and (columns[name].kind == "date") == (key in ("date", "end"))
    }
    dated = [
        name
        for name, column in columns.items()
        if column.kind == "date" and not re.search("birth|death|dob", words(name))
    ]
    if len(dated) == 1:
        found["date"] = dated[0]
    for key in ("date", "visit"):
        if key in found:
            draft.source[key] = columns.pop(found.pop(key)).name
    if "code" not in found:
        return []
    for name in [one for one in columns if re.fullmatch(CODE_NAME, words(one))]:
        draft.left_out[columns.pop(name).name] = "it only names the code"
    system = meaning.code_system(columns[found["code"]]) or draft.name.upper()[:12]
    return [
        {"system": system}
        | {key: columns.pop(name).name for key, name in found.items() if name in columns}
    ]


def _fact(
    draft: Draft, column: Column, ids: pl.Series, least: int, earlier: list[dict[str, Any]]
) -> dict[str, Any] | None:
    if column.kind == "text" and (system := meaning.code_system(column)) and not column.listing:
        draft.taken[column.name] = f"{system} codes"
        return {"system": system, "code": column.name}
    value = {"column": column.name, "split": ","} if column.listing else column.name
    fact: dict[str, Any] = {"value": value}
    if column.kind == "date":  # the event happened where it has a date
        fact = {"value": {"column": column.name, "map": {"*": "yes"}}, "date": column.name}
    code = meaning.built_in_variable(column)
    if code and (
        built_in()[code].type == "event" or all(one.get("variable") != code for one in earlier)
    ):
        _, unit = meaning.stated_unit(column)
        draft.taken[column.name] = code + ", a value a lesion" * column.listing
        # The header goes on working as a name, unless it would pass its unit off as the variable's.
        known = (fold(name) for own in meaning.built_in_names().values() for name in own)
        if not unit and fold(column.name) not in known:
            draft.variables.setdefault(code, {"synonyms": []})["synonyms"].append(column.name)
        return (
            {"variable": code}
            | fact
            | ({"unit": {"constant": unit}} if unit and built_in()[code].unit else {})
        )
    variable = meaning.new_variable(column)
    if column.kind == "text" and not meaning.is_yes_no(column):
        values = meaning.shared_values(column, ids, least)
        if not values:
            draft.left_out[column.name] = f"none of its values is shared by {least} patients"
            return None
        variable |= {"type": "category", "values": values}
    code = slug(column.name).upper()
    code += "_LOCAL" * (code in map(str.upper, built_in()))
    while code in draft.variables:
        code = f"{code[:37]}_{len(draft.variables) + 1}"
    for other in meaning.namesakes(column)[:1]:
        why = f"its values or unit do not fit the built-in {other}"
        if built_in()[other].unit == "mm" and "unit" not in variable:
            why = f"the built-in {other} needs a unit in the header, such as (mm)"
        elif any(one.get("variable") == other for one in earlier):
            why = f"an earlier column is {other}"
        draft.taken[column.name] = f"{code}, since {why}"
    draft.variables[code] = variable
    return {"variable": code} | fact
