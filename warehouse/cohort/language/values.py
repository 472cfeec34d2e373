"""What a comparison means for a term: `ER = positive`, `Stage >= II`, `size > 2 cm`."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from warehouse import units
from warehouse.cohort import conditions
from warehouse.cohort.engine import Engine
from warehouse.cohort.language.tokens import NUMBER, Tokens
from warehouse.cohort.model import Column, Comparison, Concepts, Either, Facts, Number, Test
from warehouse.errors import InputError, suggestion
from warehouse.ontology import store
from warehouse.ontology.terms import Term, fold
from warehouse.ontology.variables import built_in
from warehouse.session import Session

COMPARISONS: dict[str, Comparison] = {
    "=": "=", "==": "=", "!=": "<>", "<>": "<>", "≠": "<>",
    "<": "<", "<=": "<=", "≤": "<=", ">": ">", ">=": ">=", "≥": ">=",
}  # fmt: skip
FLAGS = {"high": ("H",), "low": ("L",), "abnormal": ("H", "L", "A"), "normal": ("N",)}
BASE_ROW = Column("modifier_cd", "in", ("@",))


class Values:
    """Reads what follows a term's name, and says in `notes` what it assumed."""

    def __init__(self, session: Session, tokens: Tokens, notes: list[str], discreet: bool) -> None:
        self.session, self.tokens, self.notes, self.discreet = session, tokens, notes, discreet

    def equality(self) -> str | None:
        return {"is not": "<>", "is": "="}.get(self.tokens.take("is not", "is") or "")

    def operator(self) -> str | None:
        """A comparison, "between", "in", "not in" or "contains", if one comes next."""
        tokens = self.tokens
        if tokens.sees("in (") or tokens.sees("not in ("):
            return tokens.take("in", "not in")
        found = tokens.take(*COMPARISONS, "between", "contains")
        return COMPARISONS.get(found or "", found)

    def texts(self, operator: str) -> list[str]:
        tokens = self.tokens
        if operator == "between":
            return [tokens.name("a value"), tokens.expect("and") and tokens.name("a value")]
        if not operator.endswith("in"):
            return [tokens.name("a value")]
        tokens.expect("(")
        texts = [tokens.name("a value")]
        while tokens.expect(",", ")") == ",":
            texts.append(tokens.name("a value"))
        return texts

    def category(self, term: Term, operator: str) -> Facts:
        """Only values that are sure to compare so are taken: stage II may or may not be above IIA."""
        values = values_of(self.session, term)
        texts = self.texts(operator)
        if operator == "contains":
            chosen = {
                code
                for code, value in values.items()
                if fold(texts[0]) in fold(value.name[len(term.name) :])
            }
            return Facts(Concepts(tuple(sorted(chosen))), recorded=Concepts((term.code,)))
        asked = [find_value(term, values, text) for text in texts]
        below: dict[str, set[str]] = {code: {code} for code in values}
        for code in values:
            above = code
            while (above := values[above].parents[0]) in values:
                below[above].add(code)
        within = {code for one in asked for code in below[one]}
        if operator in ("=", "in"):
            chosen = within
        elif operator in ("<>", "not in"):
            chosen = {code for code in values if not below[code] & within}
        elif any(value.rank is None for value in values.values()):
            raise InputError(f"The values of {term.name} have no order. Use =, != or in (...).")
        else:
            ranks = {code: sorted(values[one].rank or 0 for one in below[code]) for code in values}
            low, high = ranks[asked[0]][0], ranks[asked[-1]][-1]
            check_order(low, high)
            holds = {
                "<": lambda own: own[-1] < low,
                "<=": lambda own: own[-1] <= high,
                ">": lambda own: own[0] > high,
                ">=": lambda own: own[0] >= low,
                "between": lambda own: own[0] >= low and own[-1] <= high,
            }[operator]
            chosen = {code for code in values if holds(ranks[code])}
        return Facts(Concepts(tuple(sorted(chosen)), False), recorded=Concepts((term.code,)))

    def tested(self, facts: Facts, name: str, unit: str | None, operator: str) -> Facts:
        """The facts, with a test on their number or their text. `unit` is their variable's."""
        numeric = operator != "contains" and NUMBER.fullmatch(
            self.tokens.peek(operator.endswith("in")).text
        )
        stored = {("N", unit)} if unit else self._stored(facts)
        if unit or (numeric and any(kind == "N" for kind, _ in stored)):
            test = self._number(name, operator, {unit for kind, unit in stored if kind == "N"})
        elif numeric and not stored:
            test = self._number(name, operator, set())
        else:
            test = self._text(facts, name, operator)
        return replace(facts, tests=(*facts.tests, test))

    def _stored(self, facts: Facts) -> set[tuple[str, str | None]]:
        return set(self._distinct(facts, "valtype_cd, nullif(nullif(units_cd, ''), '@')"))

    def _distinct(self, facts: Facts, columns: str) -> list[Any]:
        tests = " AND ".join(
            [conditions.about(facts.subject), *map(conditions.passes, facts.tests)]
        )
        statement = f"SELECT DISTINCT {columns} FROM observation_fact f WHERE {tests}"
        return Engine(self.session).remembered(statement, lambda: self.session.rows(statement))

    def _number(self, name: str, operator: str, stored: set[str | None]) -> Test:
        if operator not in (*COMPARISONS.values(), "between"):
            raise self.tokens.error(f"{name} is a number. Compare it with =, <, > or between")
        bounds = [self.tokens.quantity()]
        if operator == "between" and self.tokens.expect("and"):
            bounds.append(self.tokens.quantity())
        known = sorted(unit for unit in stored if unit)
        asked = bounds[-1][1] or bounds[0][1]

        def number(target: str | None) -> Test | None:
            scales = [
                units.factor(unit or asked or "", target or "") if asked else 1
                for _, unit in bounds
            ]
            if None in scales:
                return None
            scaled = [
                value * Decimal(str(scale))
                for (value, _), scale in zip(bounds, scales, strict=True)
            ]
            check_order(scaled[0], scaled[-1])
            if operator == "<>":  # i2b2's own test would take "<5" to differ from 3
                return Either(((Number("<", *scaled),), (Number(">", *scaled),)))
            return Number(operator, *scaled)  # type: ignore[arg-type]

        if not asked and any(units.factor(unit, known[0]) != 1 for unit in known):
            raise InputError(
                f"{name} is recorded in {' and '.join(known)}. Give the number a unit."
            )
        if not asked and known:
            self.notes.append(f"{name} is compared in {known[0]}.")
        ways = {unit: number(unit) for unit in stored or {asked}}
        if not any(ways.values()):
            recorded = f"is recorded in {' and '.join(known)}" if known else "has no unit"
            raise InputError(f"{name} {recorded}, so it cannot be compared with {asked}.")
        if len(set(ways.values())) == 1:
            return next(way for way in ways.values() if way)
        if lost := [unit or "no unit" for unit, way in ways.items() if not way]:
            self.notes.append(
                f"Values of {name} in {' and '.join(sorted(lost))} cannot be compared, and fail."
            )
        return Either(
            tuple(
                (Column("units_cd", "in", (unit or "",)), way)
                for unit, way in sorted(ways.items(), key=str)
                if way
            )
        )

    def _text(self, facts: Facts, name: str, operator: str) -> Test:
        if self.discreet:  # even the error would tell which values there are
            raise InputError("Masked counts cannot be asked about free text.")
        is_text = Column("valtype_cd", "in", ("T",))
        stored = [
            text
            for (text,) in self._distinct(
                replace(facts, tests=(*facts.tests, is_text)), "tval_char"
            )
            if text
        ]
        if not stored:
            raise self.tokens.error(f"{name} has no text values to compare")
        if operator not in ("=", "<>", "in", "not in", "contains"):
            raise self.tokens.error(f"{name} holds text. Use =, !=, in (...) or contains")
        chosen: list[str] = []
        for text in self.texts(operator):
            same = [
                one
                for one in stored
                if (fold(text) in fold(one) if operator == "contains" else fold(text) == fold(one))
            ]
            if not same and operator != "contains":
                raise InputError(
                    f"{name} is never '{text}'.{suggestion(text, stored) or _some(stored)}"
                )
            chosen += same
        comparison = "not in" if operator in ("<>", "not in") else "in"
        return Either(((is_text, Column("tval_char", comparison, tuple(sorted(chosen)))),))  # type: ignore[arg-type]


def check_order(low: Any, high: Any) -> None:
    if low > high:
        raise InputError("After 'between', give the lower bound first.")


def values_of(session: Session, category: Term) -> dict[str, Term]:
    codes = session.column("SELECT code FROM term WHERE variable = %s", [category.code])
    return store.fetch(session, codes)


def find_value(term: Term, values: dict[str, Term], text: str) -> str:
    names = {value.name[len(term.name) + 1 :]: code for code, value in values.items()}
    variable = built_in().get(term.code)
    spelled = fold((variable and variable.match(text)) or text)
    for name, code in names.items():
        if fold(name) == spelled:
            return code
    wholes = sorted(
        (value for value in values.values() if value.parents == (term.code,)),
        key=lambda one: (one.rank, one.name) if one.rank is not None else (10**6, one.name),
    )
    shown = [value.name[len(term.name) + 1 :] for value in wholes]
    raise InputError(f"{term.name} has no value '{text}'.{suggestion(text, names)}{_some(shown)}")


def _some(values: list[str]) -> str:
    return (
        f" Its values: {', '.join(values[:12])}{', ...' if len(values) > 12 else '.'}"
        if values
        else ""
    )
