"""Tells "no" from "not recorded": for whom a criterion surely holds, and for whom it surely fails."""

from warehouse.cohort.model import (
    All,
    AnyOf,
    Criterion,
    Facts,
    Level,
    Not,
    Occurrences,
    Person,
    Same,
    Sequence,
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
        case Facts(recorded=recorded) if recorded:
            return Facts(recorded)
        case Person(attribute, comparison) if comparison:
            return Person(attribute)
        case Same(_, part):
            return _asked(part)
        case All(parts) | AnyOf(parts):
            return All(tuple(_asked(part) for part in parts if not isinstance(part, Not)))
        case Sequence(events):
            return All(
                tuple(_asked(event.part) for event in events if isinstance(event, Occurrences))
            )
    return All()
