"""How criteria combine: or, and, not, brackets, `same`, and sequences in time."""

from dataclasses import replace

from warehouse.cohort.language.criteria import Criteria
from warehouse.cohort.language.tokens import Tokens
from warehouse.cohort.model import (
    All,
    Anchor,
    AnyOf,
    Criterion,
    Facts,
    Level,
    Link,
    Milestone,
    Not,
    Occurrences,
    Query,
    Same,
    Sequence,
    walk,
)
from warehouse.errors import InputError
from warehouse.session import Session
from warehouse.spans import UNITS, days_in

LEVELS = {
    "same visit": Level.VISIT,
    "same instance": Level.INSTANCE,
    "same tumour": Level.TUMOUR,
    "same tumor": Level.TUMOUR,
}
MILESTONES = {"index": Milestone("index_date"), "death": Milestone("death_date")}
DEEPEST, MOST_YEARS = 40, 200

Event = Criterion | Milestone


def parse(session: Session, expression: str, discreet: bool = False) -> Query:
    """`discreet` is for users who may see only counts."""
    return _Parser(session, expression, discreet).query()


class _Parser:
    def __init__(self, session: Session, expression: str, discreet: bool) -> None:
        self.tokens, self.notes, self.depth = Tokens(expression), list[str](), 0
        self.criteria = Criteria(session, self.tokens, self.notes, discreet)
        self.written: dict[str, Criterion] = {}

    def query(self) -> Query:
        steps = self._steps()
        if self.tokens.sees("or"):  # then the whole is one step
            self.tokens.position = 0
            steps = [(self.tokens.source.strip(), self._any())]
        if self.tokens.peek().kind != "end":
            raise self.tokens.error(
                "Expected 'and' or 'or'. A name that has such a word, or a bracket, needs quotation marks"
            )
        criterion = All(tuple(step for _, step in steps))
        return Query(criterion, steps, list(dict.fromkeys(self.notes)), list(self.written.items()))

    def _any(self) -> Criterion:
        parts = [self._all()]
        while self.tokens.take("or"):
            parts.append(self._all())
        return parts[0] if len(parts) == 1 else AnyOf(tuple(parts))

    def _all(self) -> Criterion:
        parts = tuple(step for _, step in self._steps())
        return parts[0] if len(parts) == 1 else All(parts)

    def _steps(self) -> list[tuple[str, Criterion]]:
        steps: list[tuple[str, Criterion]] = []
        while not steps or self.tokens.take("and"):
            start = self.tokens.position
            step = self._negation()
            steps.append((self.tokens.since(start), step))
        return steps

    def _negation(self) -> Criterion:
        self.depth += 1
        if self.depth > DEEPEST:
            raise InputError(f"The expression is nested more than the limit of {DEEPEST} deep.")
        criterion = Not(self._negation()) if self.tokens.take("not") else self._sequence()
        self.depth -= 1
        return criterion

    def _sequence(self) -> Criterion:
        """Each event is linked to the one written before it."""
        events: list[Event] = []
        links: list[Link] = []
        left = self._event(events)
        while relation := self._relation():
            word, span = relation
            right = self._event(events)
            if word == "then":
                span = self._span("within") if self.tokens.take("within") else None
            links += _links(word, span, left, right)
            left = right
        if links:
            return Sequence(tuple(map(_timed, events)), tuple(links))
        if isinstance(events[0], Milestone) or left.pick != "any":
            raise self.tokens.error("Expected 'before', 'after', 'within' or 'then'")
        return events[0]

    def _relation(self) -> tuple[str, tuple[str, int] | None] | None:
        tokens = self.tokens
        if bound := tokens.take("within", "at least"):
            span = self._span(bound)
            words = ("after", "before", *(("of", "around") if bound == "within" else ()))
            word = tokens.expect(*words)
            return "after" if word == "of" else word, span
        plain = tokens.take("after", "before", "then")
        return (plain, None) if plain else None

    def _span(self, bound: str) -> tuple[str, int]:
        amount, unit = self.tokens.quantity()
        unit = (unit or "").lower().removesuffix("s")
        if (
            unit not in UNITS
            or amount != int(amount)
            or not 0 <= days_in(int(amount), unit) <= days_in(MOST_YEARS, "year")
        ):
            self.tokens.position -= 1
            raise self.tokens.error("Expected a whole number of days, weeks, months or years")
        return bound, days_in(int(amount), unit, max if bound == "within" else min)

    def _event(self, events: list[Event]) -> Anchor:
        tokens = self.tokens
        picked = (
            tokens.take("first", "last")
            if tokens.at_name(1) or tokens.peek(1).text == "("
            else None
        )
        word = tokens.peek().text.lower()
        if word in MILESTONES and not tokens.at_name(1) and tokens.take(word):
            events.append(MILESTONES[word])
        elif level := tokens.take(*LEVELS):
            events.append(Same(LEVELS[level], self._bracketed()))
        elif tokens.sees("("):
            events.append(self._bracketed())
        else:
            start, criterion = tokens.position, self.criteria.read()
            events.append(self.written.setdefault(tokens.since(start), criterion))
        return Anchor(len(events) - 1, picked or "any")  # type: ignore[arg-type]

    def _bracketed(self) -> Criterion:
        self.tokens.expect("(")
        criterion = self._any()
        self.tokens.expect(")")
        return criterion


def _links(word: str, span: tuple[str, int] | None, left: Anchor, right: Anchor) -> list[Link]:
    later, earlier = (left, right) if word in ("after", "around") else (right, left)
    if span is None:
        return [Link(later, ">", earlier)]
    bound, days = span
    limit = Link(later, "<=" if bound == "within" else ">=", earlier, days)
    if word == "around":
        return [limit, replace(limit, later=earlier, earlier=later)]
    return [limit, Link(later, ">=", earlier)] if bound == "within" else [limit]


def _timed(event: Event) -> Occurrences | Milestone:
    """The facts whose dates an event has: its own, or for a `same` those of its first part."""
    if isinstance(event, Milestone):
        return event
    if isinstance(event, Same) and event.level is not Level.INSTANCE:
        first = (
            event.part.parts[0] if isinstance(event.part, All) and event.part.parts else event.part
        )
        _timed(first)
        return Occurrences(event.level, event.part, first)
    if isinstance(event, Same):
        event = event.part
    elif not all(
        isinstance(one, AnyOf) or (isinstance(one, Facts) and not one.times) for one in walk(event)
    ):
        raise InputError(
            "In a sequence, each side must be something that has a date: a term, several joined by "
            "'or', same visit (...), index or death."
        )
    return Occurrences(Level.INSTANCE, event)
