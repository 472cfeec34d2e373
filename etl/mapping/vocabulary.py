"""What the codes of one source stand for, and the terms that its facts will need."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from warehouse.errors import InputError
from warehouse.ontology import systems
from warehouse.ontology.drugs import DrugTable
from warehouse.ontology.terms import Role, Term, concept_code, qualified_code
from warehouse.ontology.variables import Variable, built_in

UNKNOWN_DRUG = "OTHER_DRUG"


@dataclass(frozen=True)
class Subject:
    """What a fact is about. With no `kind`, its value may be a number, text or absent."""

    concept: str
    kind: str | None = None
    unit: str | None = None
    cap: float | None = None
    least: float | None = None
    most: float | None = None


class Vocabulary:
    def __init__(
        self,
        variables: Mapping[str, Variable],
        drugs: Mapping[str, Any],
        look_up: Callable[[Collection[str]], Mapping[str, Term]],
    ) -> None:
        """`look_up` gives the terms that dictionaries have declared for some codes."""
        self.variables, self._drug_extension, self._look_up = variables, drugs, look_up
        # Concept code -> its system; and the code of a denied or doubted finding -> what it is.
        self.coded: dict[str, str] = {}
        self.qualified: dict[str, tuple[str, str]] = {}
        # Concept code -> the name and role that its facts give it.
        self.named: dict[str, tuple[str | None, Role]] = {}
        self._drug_names: dict[str, tuple[list[str], bool]] = {}

    def variable(self, code: str) -> Subject:
        variable = self.variables[code]
        return Subject(code, variable.type, variable.unit, variable.cap, *variable.possible or ())

    def subjects(self, system: str, texts: list[str], known_only: bool) -> list[Subject | None]:
        codes = [systems.spell(system, text) for text in texts]
        declared = self._look_up([code for code in codes if code]) if known_only else {}

        def subject(code: str | None) -> Subject | None:
            if code is None:
                return None
            if code in self.variables and self.variables[code].type != "folder":
                return self.variable(code)
            if code in declared and declared[code].declared:
                term = declared[code]
                return Subject(
                    code, None if term.kind in ("folder", "any") else term.kind, term.unit
                )
            if known_only:
                return None
            self.coded[code] = system
            return Subject(code)

        return [subject(code) for code in codes]

    def drugs(self, text: str) -> tuple[list[str], bool]:
        """The concepts of the drugs that a cell names, and whether all of it was understood."""
        if text not in self._drug_names:
            codes, understood = self._drug_table.ingredients(text)
            self._drug_names[text] = [_drug(code) for code in codes] or [UNKNOWN_DRUG], understood
        return self._drug_names[text]

    def drug_terms(self) -> Iterator[Term]:
        for code, name, parent, synonyms in self._drug_table.terms():
            yield Term(
                _drug(code),
                name,
                parents=(_drug(parent),),
                role="treatment",
                synonyms=tuple(synonyms),
            )

    def qualify(self, concept: str, assertion: str) -> str:
        code = qualified_code(concept, assertion)
        self.qualified[code] = (concept, assertion)
        return code

    @cached_property
    def _drug_table(self) -> DrugTable:
        try:
            return DrugTable.load(self._drug_extension or None)
        except ValueError as error:
            raise InputError(f"`drugs` in the configuration: {error}") from None


def _drug(code: str) -> str:
    return code if code in built_in() else concept_code(systems.DRUG, code)
