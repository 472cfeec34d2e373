"""Tells "no" from "not recorded": for whom a criterion surely holds, and for whom it surely fails."""

from warehouse.cohort.model import (
    Age,
    All,
    AnyOf,
    Column,
    Concepts,
    Criterion,
    Facts,
    Level,
    Lookup,
    Not,
    Occurrences,
    Person,
    Same,
    Sequence,
    Specimens,
    When,
    walk,
)


def surely(criterion: Criterion, holds: bool) -> Criterion:
    match criterion:
        case Not(part):
            return surely(part, not holds)
        case Same(Level.PATIENT, part):
            return surely(part, holds)
        case All(parts) | AnyOf(parts):
            combine = All if isinstance(criterion, All) == holds else AnyOf
            return combine(tuple(surely(part, holds) for part in parts))
    return criterion if holds else All((_asked(criterion), Not(criterion)))


def _asked(criterion: Criterion) -> Criterion:
    """The patients whose records can answer the criterion."""
    match criterion:
        case Facts(subject, tests, recorded=recorded):
            kinds = ("U", "R") if any(isinstance(test, When) for test in tests) else ("U",)
            dated = (
                [_all_dated(subject, kinds)]
                if any(isinstance(test, When | Age) for test in tests)
                else []
            )
            return All((Facts(recorded) if recorded else All(), *dated))
        case Person(attribute, comparison) if comparison:
            return Person(attribute)
        case Specimens(words, True):
            return Not(Specimens(words, None))
        case Same(_, part):
            return _asked(part)
        case All(parts) | AnyOf(parts):
            return All(tuple(_asked(part) for part in parts if not isinstance(part, Not)))
        case Sequence(events):
            asked = [_asked(event.part) for event in events if isinstance(event, Occurrences)]
            dated = [
                _all_dated(one.subject, ("U",)) for one in walk(criterion) if isinstance(one, Facts)
            ]
            return All((*asked, *dated))
    return All()


def _all_dated(subject: Concepts | Lookup, unusable: tuple[str, ...]) -> Criterion:
    """A fact with no usable date leaves a question of time open."""
    return Not(Facts(subject, (Column("date_kind", "in", unusable),)))
