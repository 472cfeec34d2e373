"""Patients who are not in the warehouse, as a user describes them."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from etl.mapping import words
from etl.mapping.numbers import parse_numbers
from oncochart.cases import LISTS, Index
from warehouse import units
from warehouse.cohort.language.values import find_value, values_of
from warehouse.errors import InputError, suggestion
from warehouse.ontology import search, store, systems
from warehouse.ontology.terms import fold
from warehouse.ontology.variables import built_in
from warehouse.session import Session
from warehouse.tables.columns import REDUCTIONS, Wanted, resolve
from warehouse.tables.diagnoses import stand_ins
from warehouse.tables.values import whole_value
from warehouse.wording import some

Description = Mapping[str, Any]
Described = Description | Sequence[Description] | str | os.PathLike[str]

LIST_NAMES = {
    "asserted": r"diagnos[ei]s|dx|concepts?|asserted|has",
    "negated": r"ruled[ _-]?out|negated|excluded",
}
MOST_DESCRIBED = 10_000
OLDEST = 150


def read_descriptions(
    given: Described, dialect: dict[str, Any]
) -> tuple[list[Description], list[str] | None]:
    """From a mapping or several, a JSON file of the same, or a table with a row for each.
    Also the ids that a file gives them, if it gives any."""
    found: Any = given
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        found = _from_json(path) if path.suffix.lower() == ".json" else _from_table(path, dialect)
    found = [found] if isinstance(found, Mapping) else found
    if not isinstance(found, Sequence) or not all(isinstance(one, Mapping) for one in found):
        raise InputError("A patient is described by names and their values, such as {'age': 54}.")
    if not 0 < len(found) <= MOST_DESCRIBED:
        raise InputError(f"Describe from 1 to {MOST_DESCRIBED:,} patients.")
    return _without_ids(found) if isinstance(given, str | os.PathLike) else (list(found), None)


class Describer:
    """Turns descriptions into rows of an index's table, with the two lists of concepts."""

    def __init__(self, session: Session, index: Index, ontology: str | None) -> None:
        self.session, self.index, self.ontology = session, index, ontology
        self.notes: dict[str, None] = {}
        self._known: dict[tuple[str, str], tuple[str, Any]] = {}

    def table(self, descriptions: Sequence[Description]) -> pl.DataFrame:
        schema = self.index.table.schema | dict.fromkeys(LISTS.values(), pl.List(pl.String))
        rows = []
        for number, description in enumerate(descriptions, 1):
            try:
                rows.append(self._row(description))
            except InputError as error:
                which = f"Described patient {number}: " if len(descriptions) > 1 else ""
                raise InputError(f"{which}{error}") from None
        return pl.DataFrame(rows, schema)

    def _row(self, description: Description) -> dict[str, Any]:
        row: dict[str, Any] = {name: [] for name in LISTS.values()}
        for name, given in description.items():
            several = isinstance(given, list | tuple | set)
            for item in map(str, given if several else [] if given is None else [given]):
                if not item.strip() or fold(item) in words.MISSING:
                    continue
                if (name, item) not in self._known:
                    self._known[name, item] = self._meaning(str(name), item.strip())
                column, value = self._known[name, item]
                if column in LISTS.values():
                    row[column] += value
                elif row.setdefault(column, value) != value:
                    raise InputError(f"{name} is given two values.")
        if both := sorted(set(row["asserted"]) & set(row["negated"])):
            raise InputError(f"{some(both)} is both a diagnosis and ruled out.")
        if all(value in (None, []) for value in row.values()):
            raise InputError("Nothing is said of the patient. Give a variable or a diagnosis.")
        return row

    def _meaning(self, name: str, text: str) -> tuple[str, Any]:
        for column, spellings in LIST_NAMES.items():
            if re.fullmatch(spellings, fold(name)):
                whole = search.matches(self.session, text)
                parts = [text] if whole else filter(str.strip, re.split("[;|,]", text))
                return column, [code for part in parts for code in self._concept(part.strip())]
        stated = re.fullmatch(r"(.+?) *[(\[](.+)[)\]]", name)
        if stated and units.is_known(stated[2]) and not search.matches(self.session, name):
            name, text = stated[1], f"{text} {stated[2]}" if text[-1].isdigit() else text
        wanted = self._variable(name)
        if wanted.title in self.index.table.kinds:
            return wanted.title, self._value(wanted, text)
        term = store.fetch(self.session, [wanted.code]).get(wanted.code)
        answer = words.YES_NO.get(fold(text))
        if term and term.role == "diagnosis" and answer:
            return "asserted" if answer == "yes" else "negated", self._concept(term.code)
        compared = some(list(self.index.table.kinds), 60) or "no variable"
        raise InputError(
            f"{name} is not compared. If patients have it, add it with --variable. Compared: {compared}."
        )

    def _variable(self, name: str) -> Wanted:
        from etl.draft import meaning

        for own, key in (("age", "age_at_index"), ("sex", "sex")):  # as `load` takes them
            if re.fullmatch(meaning.PERSONAL[key][0], meaning.subject(name)):
                return Wanted(own)
        try:
            (wanted,) = resolve(self.session, [name])
        except InputError as error:
            raise InputError(f"{error}\nIf '{name}' is no variable, take it out.") from None
        reduced = [Wanted(wanted.code, how) for how in (None, *REDUCTIONS)]
        compared = [one for one in reduced if one.title in self.index.table.kinds]
        return compared[0] if len(compared) == 1 and not wanted.reduction else wanted

    def _value(self, wanted: Wanted, text: str) -> Any:
        kind = self.index.table.kinds[wanted.title]
        term = store.fetch(self.session, [wanted.code]).get(wanted.code)
        if term and term.kind == "category" and wanted.reduction != "presence":
            if term.code in built_in() and built_in()[term.code].match(text) == "":  # such as TX
                return None
            values = values_of(self.session, term)
            code = find_value(term, values, text)
            if wanted.reduction:
                return values[code].name[len(term.name) + 1 :]
            whole = pl.DataFrame({"concept": [code]}).select(whole_value(self.session, term)).item()
            if values[code].parents[0] in values:
                told = f"{values[code].name} is compared as {whole}, with all of its subdivisions."
                self.notes[told] = None
            return whole
        if kind == "number":
            return self._number(wanted, text)
        options: dict[str, Any] = {
            fold(str(one)): one for one in self.index.table.levels[wanted.title]
        }
        if kind == "event":
            options = {word: meaning == "yes" for word, meaning in words.YES_NO.items()}
        elif wanted.code == "sex":
            spelled = {word: sex for word, sex in words.SEX.items() if sex != "U"}
            options = spelled | options
        if fold(text) not in options:
            advice = suggestion(text, options) or f" Its values: {some(sorted(options), 12)}."
            raise InputError(f"{wanted.code} has no value '{text}'.{advice}")
        return options[fold(text)]

    def _number(self, wanted: Wanted, text: str) -> float:
        parsed = parse_numbers(pl.Series([text])).row(0, named=True)
        if parsed["number"] is None:
            raise InputError(f"{wanted.code} is a number, such as 2.5, and '{text}' is not one.")
        own = "years" if wanted.code == "age" else self.index.units.get(wanted.title)
        factor = units.factor(parsed["unit"], own or "") if parsed["unit"] else 1
        if factor is None:
            raise InputError(f"{wanted.code} is in {own or 'no unit'}, not in {parsed['unit']}.")
        if own and not parsed["unit"] and wanted.code != "age":
            self.notes[f"{wanted.code} is taken to be in {own}."] = None
        high = parsed["number"] if parsed["high"] is None else parsed["high"]
        if wanted.code == "age" and not 0 <= high * factor <= OLDEST:
            raise InputError(f"An age must be from 0 to {OLDEST} years.")
        return float((parsed["number"] + high) / 2 * factor)

    def _concept(self, text: str) -> list[str]:
        """An ICD code that no patient has stands for the nearest one above it that is known."""
        for system in () if search.matches(self.session, text) else (systems.ICD10, systems.ICDO3):
            code = systems.spell(system, text.upper().removeprefix(f"{system}:"))
            line = [term.code for term in systems.lineage(system, code)[:-1]] if code else []
            known = store.fetch(self.session, line)
            if nearest := next((one for one in line if one in known), None):
                if nearest != code:
                    self.notes[f"No patient has {code}, so it counts as {nearest}."] = None
                return stand_ins(self.session, [nearest], self.ontology)[nearest]
            if code:
                return [code]
        # A local code that is mapped is no term until a patient has it.
        mapped = not search.matches(self.session, text) and self.session.column(
            "SELECT parent FROM term_edge WHERE child = %s ORDER BY 1", [text]
        )
        code = text if mapped else search.find(self.session, text).code
        several = stand_ins(self.session, mapped or [code], self.ontology).values()
        standing = sorted({one for own in several for one in own})
        if standing != [code]:
            self.notes[f"{code} counts as {some(standing)}."] = None
        return standing


def _from_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None


def _from_table(path: Path, dialect: dict[str, Any]) -> list[dict[str, Any]]:
    from etl.config.file import parse_dialect
    from etl.draft.frame import read_whole

    columns = read_whole(path, parse_dialect(dialect)).columns.values()
    return pl.DataFrame({c.name: c.texts for c in columns}).to_dicts()


def _without_ids(found: Sequence[Description]) -> tuple[list[Description], list[str] | None]:
    """The first column of ids names the patients. One who has none goes by their place: #3."""
    from etl.draft.meaning import is_id

    keys = list(filter(is_id, dict.fromkeys(name for one in found for name in one)))
    if not keys:
        return list(found), None
    given = (one.get(keys[0]) for one in found)
    ids = [f"#{place}" if own in (None, "") else str(own) for place, own in enumerate(given, 1)]
    return [{name: one[name] for name in one if name not in keys} for one in found], ids
