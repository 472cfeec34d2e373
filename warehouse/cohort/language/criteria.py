"""One criterion of an expression: a term or an attribute, with what qualifies it."""

import calendar
import re
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from warehouse import saved
from warehouse.cohort.conditions import listed
from warehouse.cohort.language.tokens import Tokens
from warehouse.cohort.language.values import BASE_ROW, COMPARISONS, FLAGS, Values, check_order
from warehouse.cohort.model import (
    Age,
    All,
    AnyOf,
    Column,
    Comparison,
    Concepts,
    Criterion,
    Facts,
    Level,
    Lookup,
    Not,
    Person,
    Same,
    Saved,
    Specimens,
    Test,
    When,
)
from warehouse.errors import InputError, suggestion
from warehouse.ontology import search
from warehouse.ontology.terms import Term, fold
from warehouse.ontology.variables import OLDEST_AGE
from warehouse.session import Session

DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")
SEXES = {"female": "F", "f": "F", "women": "F", "male": "M", "m": "M", "men": "M", "other": "O"}
PEOPLE: dict[str, Criterion] = {
    "female": Person("sex", "=", "F"),
    "male": Person("sex", "=", "M"),
    "dead": Person("died", "=", True),
    "alive": Person("died", "=", False),
    "everyone": All(),
}
TIMES: dict[str, Comparison] = {"at least": ">=", "at most": "<=", "exactly": "="}
SENSES = {
    "is ruled out": "negated",
    "is uncertain": "uncertain",
    "in the past": "historical",
    "in a relative": "family",
}


class Criteria:
    def __init__(self, session: Session, tokens: Tokens, notes: list[str], discreet: bool) -> None:
        self.session, self.tokens = session, tokens
        self.values = Values(session, tokens, notes, discreet)

    def read(self) -> Criterion:
        tokens = self.tokens
        if tokens.at_name(1) and tokens.take("cohort"):
            name = tokens.name("a cohort's name")
            saved.check_exists(self.session, name)
            return Saved(name)
        if taken := tokens.take("available specimen", "specimen"):
            return self._specimens(taken != "specimen")
        name = tokens.name('a term, such as "Breast cancer"')
        if name.lower() in PEOPLE:
            return PEOPLE[name.lower()]
        if name.lower() in ("age", "sex", "race"):
            return self._person(name.lower())
        term = search.find(self.session, name)
        if taken := tokens.take(
            "is known", "is recorded", "is unknown", "is not known", "is not recorded"
        ):
            known = Facts(
                Concepts((term.code, *search.qualified(self.session, [term.code], "negated")))
            )
            return (
                Same(Level.PATIENT, known) if taken in ("is known", "is recorded") else Not(known)
            )
        return self._qualified(self._facts(term))

    def _facts(self, term: Term) -> Facts:
        tokens, whole = self.tokens, Concepts((term.code,))
        recorded = Concepts(search.family(self.session, term))
        answer = None
        if term.kind not in ("category", "number", "text"):
            answer = tokens.take(*SENSES)
            answer = answer or (
                tokens.take("= no", "= false", "= yes", "= true") if term.kind == "event" else None
            )
        if answer in ("= yes", "= true"):
            return Facts(whole, recorded=recorded)
        if answer:
            assertion = SENSES.get(answer, "negated")
            codes = search.qualified(self.session, [term.code], assertion)
            return Facts(Concepts(codes), recorded=recorded)
        if term.kind != "category" and (flag := tokens.take(*(f"is {flag}" for flag in FLAGS))):
            return Facts(whole, (Column("valueflag_cd", "in", FLAGS[flag[3:]]),), recorded=whole)
        operator = self.values.equality()
        operator = operator or (
            None if self._at_dates(term.kind == "number") else self.values.operator()
        )
        if operator is None:
            return Facts(whole, recorded=recorded)
        if term.kind == "category":
            return self.values.category(term, operator)
        return self.values.tested(
            Facts(whole, (BASE_ROW,), recorded=whole), term.name, term.unit, operator
        )

    def _qualified(self, facts: Facts) -> Criterion:
        tokens = self.tokens
        tests: list[Test] = []
        modified: list[Facts] = []
        times = None
        while True:
            if self._at_dates():
                tests += self._dates()
            elif tokens.take("at age"):
                tests += [Age(comparison, years) for comparison, years in self._ages()]
            elif tokens.take("from"):
                tests.append(self._source())
            elif tokens.take("with"):
                modified.append(self._modifier(facts))
            elif tokens.peek(3 - tokens.sees("exactly")).text.lower() in ("times", "time") and (
                phrase := tokens.take(*TIMES)
            ):
                times = TIMES[phrase], self._whole_number()
                tokens.expect("times", "time")
            else:
                break
        # A value is on the observation's own row, and each modifier on a row of its own.
        rows = [*([facts] if facts.tests or not modified else []), *modified]
        rows = [replace(one, tests=(*one.tests, *tests)) for one in rows]
        if len(rows) > 1 and times:
            raise tokens.error(
                "Times can be counted with a value or with one modifier, but not with more"
            )
        if len(rows) > 1:
            return Same(Level.INSTANCE, All(tuple(rows)))
        if times is None:
            return rows[0]
        comparison, count = times
        if comparison == "<=" or not count:  # these include never
            return (
                All()
                if comparison == ">="
                else Not(replace(rows[0], times=(">", count), by_occasion=True))
            )
        return replace(rows[0], times=times, by_occasion=True)

    def _at_dates(self, numeric: bool = False) -> bool:
        tokens = self.tokens
        written = tokens.peek(1).text
        if tokens.sees("between"):
            years = not numeric and re.fullmatch(r"(?:19|20)\d\d", written)
            return bool(DATE.fullmatch(written) and ("-" in written or years))
        dated = any(map(tokens.sees, ("before", "after", "since", "until", "on", "in")))
        return dated and bool(re.match(r"\d{4}$|\d+[-/.]\d+(?:[-/.]\d+)?$", written))

    def _dates(self) -> list[Test]:
        """A date stands for its whole day, month or year."""
        word = self.tokens.expect("before", "after", "since", "until", "on", "in", "between")
        start, end = self._period()
        if word == "between" and self.tokens.expect("and"):
            _, end = self._period()
            check_order(start, end)
        earliest = {"before": None, "until": None, "after": end}.get(word, start)
        latest = {"after": None, "since": None, "before": start}.get(word, end)
        return [
            *([When("start_date", ">=", earliest)] if earliest else []),
            *([When("start_date", "<", latest)] if latest else []),
        ]

    def _period(self) -> tuple[datetime, datetime]:
        found = DATE.fullmatch(self.tokens.peek().text)
        try:
            year, month, day = (
                int(part) if part else None for part in (found.groups() if found else "0  ")
            )
            start = datetime(year or 0, 1 if month is None else month, 1 if day is None else day)
            days = (
                1
                if day
                else calendar.monthrange(start.year, start.month)[1]
                if month
                else 365 + calendar.isleap(start.year)
            )
            end = start + timedelta(days)
        except (ValueError, OverflowError):
            raise self.tokens.error("Write a date as 2021-03-14, 2021-03 or 2021") from None
        self.tokens.position += 1
        return start, end

    def _ages(self) -> list[tuple[Comparison, Decimal]]:
        operator = self.values.operator() or "="
        if operator not in (*COMPARISONS.values(), "between"):
            raise self.tokens.error("Compare an age with =, <, > or between")
        bounds = [self.tokens.quantity()]
        if operator == "between" and self.tokens.expect("and"):
            bounds.append(self.tokens.quantity())
        check_order(bounds[0][0], bounds[-1][0])
        if any(unit not in (None, "y", "year", "years") for _, unit in bounds):
            raise InputError("Give ages in years.")
        comparisons: list[Comparison] = (
            [">=", "<="] if operator == "between" else [COMPARISONS[operator]]
        )
        ages = list(zip(comparisons, (years for years, _ in bounds), strict=True))
        beyond = any(
            years > OLDEST_AGE or (years == OLDEST_AGE and one == ">")
            for one, years in ages
            if one[0] != "<"
        )
        if beyond and not self.session.value("SELECT imported FROM warehouse_state"):
            raise InputError(
                f"Ages over 89 are all recorded as {OLDEST_AGE}. Ask for age >= {OLDEST_AGE}."
            )
        return ages

    def _person(self, attribute: str) -> Criterion:
        tokens = self.tokens
        known = Person(attribute)  # type: ignore[arg-type]
        if taken := tokens.take("is known", "is unknown", "is not known"):
            return known if taken == "is known" else Not(known)
        if attribute == "age":
            return All(
                tuple(Person("age", comparison, years) for comparison, years in self._ages())
            )
        operator = self.values.equality() or self.values.operator()
        if operator not in ("=", "<>", "in", "not in"):
            raise tokens.error(f"Compare {attribute} with =, != or in (...)")
        stored = self.session.column(
            f"SELECT DISTINCT {attribute}_cd FROM patient_dimension WHERE {attribute}_cd <> ''"
        )
        spellings = (SEXES if attribute == "sex" else {}) | {fold(value): value for value in stored}
        values = [_one_of(text, spellings, attribute) for text in self.values.texts(operator)]
        matches = AnyOf(tuple(replace(known, comparison="=", value=value) for value in values))
        return matches if operator in ("=", "in") else All((known, Not(matches)))

    def _specimens(self, available: bool) -> Specimens:
        stored = self.session.column(
            """SELECT DISTINCT word FROM specimen, unnest(ARRAY[material, preservation, level]) word
               WHERE word IS NOT NULL"""
        )
        words = []
        self.tokens.take("of")
        while self.tokens.at_name():
            words.append(
                _one_of(
                    self.tokens.one("a material"),
                    {fold(word): word for word in stored},
                    "kind of specimen",
                )
            )
        return Specimens(tuple(words), available)

    def _source(self) -> Test:
        names = self.session.column("SELECT sourcesystem_cd FROM data_source")
        source = _one_of(
            self.tokens.name("a source"), {fold(name): name for name in names}, "source"
        )
        return Column("sourcesystem_cd", "in", (source,))

    def _modifier(self, facts: Facts) -> Facts:
        name = self.tokens.name("a modifier")
        rows = self.session.rows(
            "SELECT modifier_path, modifier_cd, name_char FROM modifier_dimension"
        )
        names = {
            path: [*filter(None, texts), path.strip("\\").rpartition("\\")[2]]
            for path, *texts in rows
        }
        _one_of(name, {fold(text): text for texts in names.values() for text in texts}, "modifier")
        paths = [path for path, texts in names.items() if fold(name) in map(fold, texts)]
        codes = sorted({code for path, code, _ in rows if path.startswith(tuple(paths))})
        modified = replace(
            facts,
            tests=(Lookup("modifier_cd", "modifier_dimension", f"modifier_cd IN {listed(codes)}"),),
        )
        operator = None if self._at_dates() else self.values.operator()
        return self.values.tested(modified, name, None, operator) if operator else modified

    def _whole_number(self) -> int:
        text = self.tokens.peek().text
        if not (text.isascii() and text.isdigit() and len(text) < 8):
            raise self.tokens.error("Expected a whole number")
        self.tokens.position += 1
        return int(text)


def _one_of(text: str, spellings: dict[str, str], what: str) -> str:
    if fold(text) in spellings:
        return spellings[fold(text)]
    known = sorted(set(spellings.values()))
    hint = suggestion(text, known) or (f" There are: {', '.join(known[:12])}." if known else "")
    raise InputError(f"No {what} in this warehouse is called '{text}'.{hint}")
