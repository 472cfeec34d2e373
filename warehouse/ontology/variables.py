"""Variables, as the built-in oncology tree and a configuration's `[variables]` declare them."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from warehouse.ontology.terms import Pick, Role, Term, concept_code, fold

LOCAL = "LOCAL"
# What `Variable.match` gives for a spelling that says "not known", such as TX.
NOT_KNOWN = ""
# Any greater age is given as this one.
OLDEST_AGE = 90


class Variable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str | None = Field(None, max_length=200)
    type: Literal["folder", "event", "number", "category"] = "event"
    parent: str | None = LOCAL
    role: Role = "baseline"
    synonyms: list[str] = []
    pick: Pick = "first"
    unit: str | None = Field(None, max_length=50)
    cap: float | None = None
    # A number outside these is rejected.
    possible: tuple[float, float] | None = None
    values: list[str] = []
    subdivisions: dict[str, list[str]] = {}
    ordered: bool = False
    spellings: dict[str, str] = {}
    # Cuts the value out of a longer spelling; `prefix` is put before what it cuts.
    pattern: str | None = None
    prefix: str = ""

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and re.compile(pattern).groups != 1:
                raise ValueError("the pattern needs exactly one group in brackets")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type != "category" and (self.values or self.ordered):
            raise ValueError('`values` and `ordered` need type = "category"')
        if self.type != "number" and (self.unit or self.cap is not None):
            raise ValueError('`unit` and `cap` need type = "number"')
        listed = [*self.values, *(value for part in self.subdivisions.values() for value in part)]
        if len({fold(value) for value in listed}) < len(listed):
            raise ValueError("a value is listed twice")
        if any(not 0 < len(value) <= 255 for value in listed):
            raise ValueError("a value needs 1 to 255 characters")
        if self.ordered and not listed:
            raise ValueError("an ordered category needs its `values`, lowest first")
        for value in (*self.subdivisions, *self.spellings.values()):
            if value != NOT_KNOWN and value not in listed:
                raise ValueError(f"'{value}' is not among the `values`")
        return self

    def match(self, text: str) -> str | None:
        """The listed value that the text spells, NOT_KNOWN, or None if it spells none."""
        folded = fold(text)
        if folded not in self._listed and self.pattern:
            found = re.search(self.pattern, folded, re.IGNORECASE)
            if found and found[1]:
                folded = fold(self.prefix + found[1])
                folded = folded if folded in self._listed else folded.replace(" ", "")
        return self._listed.get(folded, self._listed.get(re.sub(r"(?<=\d)\.0+$", "", folded)))

    def terms(self, code: str) -> list[Term]:
        name = self.name or code
        own = Term(
            code,
            name,
            self.type,
            parents=(self.parent,) if self.parent else (),
            role=self.role,
            unit=self.unit,
            pick=self.pick,
            synonyms=tuple(self.synonyms),
        )
        return [own] + [
            value_term(own, value, above, rank if self.ordered else None, declared=True)
            for rank, (value, above) in enumerate(self._walk(self.values, None))
        ]

    def _walk(self, values: list[str], above: str | None) -> Iterator[tuple[str, str | None]]:
        for value in values:
            yield value, above
            yield from self._walk(self.subdivisions.get(value, []), value)

    @cached_property
    def _listed(self) -> dict[str, str]:
        spellings = {fold(spelling): value for spelling, value in self.spellings.items()}
        return spellings | {fold(value): value for value, _ in self._walk(self.values, None)}


def value_term(
    variable: Term,
    value: str,
    above: str | None = None,
    rank: int | None = None,
    declared: bool = False,
) -> Term:
    return Term(
        concept_code(variable.code, value),
        f"{variable.name} {value}",
        "value",
        parents=(concept_code(variable.code, above or ""),),
        role=variable.role,
        variable=variable.code,
        rank=rank,
        declared=declared,
    )


@cache
def built_in() -> dict[str, Variable]:
    text = files("warehouse.ontology").joinpath("oncology.toml").read_text(encoding="utf-8")
    tree = tomllib.loads(text)
    shapes = tree.pop("shapes")
    variables = {}
    for code, entry in tree.items():
        shape = shapes.get(entry.pop("like", None), {})
        spellings = shape.get("spellings", {}) | entry.get("spellings", {})
        variables[code] = Variable(**(shape | entry | {"spellings": spellings}))
    return variables
