"""What a coded concept and its value become: a built-in variable where they are one."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from etl.messages.rows import Row
from warehouse import units
from warehouse.ontology import systems
from warehouse.ontology.variables import OLDEST_AGE, Variable

TABLES = tomllib.loads(files("etl.messages").joinpath("codes.toml").read_text("utf-8"))
SYSTEMS = {name.casefold(): ours for ours, names in TABLES["systems"].items() for name in names}
PREFERENCE = {ours: place for place, ours in enumerate(TABLES["systems"])}
ANSWERS = {code: answer for answer, codes in TABLES["answers"].items() for code in codes}
ANSWERS |= {str(code): stage for stage, code in TABLES["stages"].items()}
LOCAL = "LOCAL"
# HL7's table 0078, which FHIR uses too.
FLAGS = {
    "H": "H",
    "HH": "H",
    "HU": "H",
    ">": "H",
    "L": "L",
    "LL": "L",
    "LU": "L",
    "<": "L",
    "A": "A",
    "AA": "A",
    "N": "N",
}
# As SNOMED CT names them: "American Joint Committee on Cancer cT3 (qualifier value)".
STAGE_IN_NAME = re.compile(r"\b(?:y?[cp]?[TNM](?:[0-4X]|is|a)\w{0,3}|[Ss]tage \w{1,5})\b")
# Text is taken for a number only with a unit, a point or a comparator: digits alone may be a
# telephone number or a postal code.
MEASURED = re.compile(r"[<>]=? ?\d{1,6}(?:[.,]\d+)?|-?\d{1,6}[.,]\d+")
LONG_DIGITS = re.compile(r"\d{7,}")
AMBIGUOUS = re.compile(r"(?<!\d)[1-9]\d{0,2},\d{3}\Z")
AGE = re.compile(r"(?<![a-z])(?:age|età|eta)(?![a-z])|年龄", re.IGNORECASE)
DURATION = re.compile(r"(?:>=? ?)?(\d+(?:\.\d+)?) ?([^\W\d]*)")
IN_A_YEAR = {unit: count for count, names in TABLES["in_a_year"].items() for unit in names}


class Coding(NamedTuple):
    code: str
    name: str
    system: str


class Value(NamedTuple):
    """`spellings` are a text's, or a number's one. With `is_number`, the sender said that it is."""

    spellings: tuple[str, ...]
    unit: str | None = None
    is_number: bool = False


class Codes:
    def __init__(self, variables: Mapping[str, Variable], own: Mapping[str, str]) -> None:
        """`own` maps a site's further codes to variables."""
        self._variables = variables
        self._meant = {
            code: name for name, codes in TABLES["variables"].items() for code in codes
        } | dict(own)
        self._identifying = set(TABLES["lists"]["identifying"])
        self.chosen = lru_cache(maxsize=20_000)(self._chosen)

    def is_variable(self, codings: tuple[Coding, ...]) -> bool:
        return bool((found := self.chosen(codings)) and found[1])

    def event(self, kind: str, codings: tuple[Coding, ...]) -> Row | None:
        """The cells of a diagnosis or a treatment; None if it has no code."""
        if not (found := self.chosen(codings)):
            return None
        coding, variable = found
        if variable and self._variables[variable].type == "event":
            return {"kind": kind, "code": variable}
        return {"kind": kind, "code": coding.code, "name": coding.name, "system": coding.system}

    def result(self, codings: tuple[Coding, ...], value: Value, flag: str | None) -> Row | None:
        """None if it has no code, or one whose values identify."""
        found = self.chosen(codings)
        if not found or f"{found[0].system}:{found[0].code}" in self._identifying:
            return None
        (coding, name), text, unit = found, value.spellings[0], value.unit
        is_number = value.is_number
        if not is_number and (MEASURED.fullmatch(text) or (unit and text.isdigit())):
            if AMBIGUOUS.search(text):
                return {"fault": "a number whose comma may part thousands or decimals"}
            text, is_number = text.replace(",", "."), True
        if _is_great_age(codings, text, unit):
            text, unit, is_number = f">={OLDEST_AGE}", "a", True
        if is_number and not unit and LONG_DIGITS.fullmatch(text):
            is_number = False
        cells = {
            "kind": "result" if is_number else "text",
            "value": text,
            "unit": unit,
            "flag": FLAGS.get(flag or ""),
        }
        if name and (own := self._as_variable(name, value, text, is_number)):
            return cells | {"kind": "result", "code": name} | own
        return cells | {"code": coding.code, "name": coding.name, "system": coding.system}

    def _as_variable(self, name: str, value: Value, text: str, is_number: bool) -> Row | None:
        """None if the value is not one of the variable's. It then keeps the sender's code."""
        variable = self._variables[name]
        if variable.type == "number":
            if not (is_number or text.isdigit()):
                return None
            if not variable.unit:
                return {"unit": None}
            return (
                {"value": text} if value.unit and units.factor(value.unit, variable.unit) else None
            )
        if variable.type != "category" or not variable.values:
            return {"value": text}
        own = TABLES["scores"].get(name, {})
        spellings = [own.get(one) or ANSWERS.get(one, one) for one in value.spellings]
        for spelling in (one for text in spellings for one in (text, *STAGE_IN_NAME.findall(text))):
            if (listed := variable.match(spelling)) is not None:
                return {"value": listed or "unknown", "unit": None}
        return None

    def _chosen(self, codings: Sequence[Coding]) -> tuple[Coding, str | None] | None:
        """The coding to load, under our name for its system, and the variable that it means."""
        ours = [
            Coding(code, name[:200], SYSTEMS.get(system.casefold().rstrip("/"), LOCAL))
            for code, name, system in codings
            if code
        ]
        # ICD-O-3 has sites as well as morphologies, and those are spelt as in ICD-10.
        ours = [
            one._replace(system=LOCAL) if not systems.spell(one.system, one.code) else one
            for one in ours
        ]
        ours.sort(key=lambda one: PREFERENCE.get(one.system, len(PREFERENCE)))
        meant = (self._meant.get(f"{one.system}:{one.code}") for one in ours)
        return (ours[0], next(filter(None, meant), None)) if ours else None


def _is_great_age(codings: tuple[Coding, ...], text: str, unit: str | None) -> bool:
    """So many years are an age under any code. Other units, or none, need a code that says so."""
    if (unit and unit.lower() not in IN_A_YEAR) or not (found := DURATION.match(text)):
        return False
    unit = (unit or found[2]).lower()
    count = int(IN_A_YEAR.get(unit, 1))
    if float(found[1]) < OLDEST_AGE * count:
        return False
    in_years = unit in IN_A_YEAR and count == 1
    return in_years or any(AGE.search(f"{one.code} {one.name}") for one in codings)
