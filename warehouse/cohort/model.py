"""What a cohort means, whichever way it was written.

A criterion picks a set of things at some level: patients, unless it stands inside `Same`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Literal

Comparison = Literal["=", "<>", "<", "<=", ">", ">="]


class Level(Enum):
    """Each value is the columns that tell one such thing from another."""

    PATIENT = ("patient_num",)
    VISIT = ("patient_num", "encounter_num")
    INSTANCE = (*VISIT, "concept_cd", "provider_id", "start_date", "instance_num", "date_kind")
    TUMOUR = ("patient_num", "tumour_site", "tumour_side", "tumour_episode", "tumour_number")

    def shared_with(self, other: Level) -> Level:
        """The finest level that both lie within."""
        return Level(tuple(column for column in self.value if column in other.value))


# Which facts a criterion is about.


@dataclass(frozen=True)
class Concepts:
    codes: tuple[str, ...]
    with_descendants: bool = True


@dataclass(frozen=True)
class Lookup:
    """An i2b2 term: rows whose `column` is among those of `table` that meet an SQL condition."""

    column: str
    table: str
    condition: str


# Tests on a fact.


@dataclass(frozen=True)
class Number:
    """Holds only where it is certain: "<5" is less than 10, but not known to be less than 3."""

    comparison: Comparison | Literal["between"]
    value: Decimal
    upper: Decimal | None = None


@dataclass(frozen=True)
class Column:
    """A column of text is one of some values, is none of them, or matches a LIKE pattern."""

    name: str
    comparison: Literal["in", "not in", "like"]
    values: tuple[str, ...]


@dataclass(frozen=True)
class When:
    column: Literal["start_date", "end_date"]
    comparison: Comparison
    moment: datetime


@dataclass(frozen=True)
class Age:
    """The patient's age in whole years on the fact's date."""

    comparison: Comparison
    years: Decimal


@dataclass(frozen=True)
class FromRows:
    """The fact came from one of these source rows: those whose report has certain words."""

    row_nums: tuple[int, ...]


@dataclass(frozen=True)
class Either:
    """All the tests of any one of the alternatives."""

    alternatives: tuple[tuple[Test, ...], ...]


Test = Number | Column | When | Age | FromRows | Either | Lookup


# Criteria.


@dataclass(frozen=True)
class Facts:
    """There is a fact about `subject` that passes all `tests`.

    `times` compares the number of such observations, where there is at least one. `recorded` says
    which facts show that the question was asked of a patient at all.
    """

    subject: Concepts | Lookup
    tests: tuple[Test, ...] = ()
    times: tuple[Comparison, int] | None = None
    recorded: Concepts | Lookup | None = None
    # For `times`: different concepts at one moment of one visit count once.
    by_occasion: bool = False


@dataclass(frozen=True)
class Dimension:
    """An i2b2 term on the patient's or the visit's own row."""

    lookup: Lookup
    dates: tuple[When, ...] = ()


@dataclass(frozen=True)
class Person:
    """With no `comparison`, that the attribute is known."""

    attribute: Literal["sex", "race", "age", "died"]
    comparison: Comparison | None = None
    value: str | Decimal | bool | None = None


@dataclass(frozen=True)
class Specimens:
    """The patient has a specimen whose material, preservation or level is each of `words`."""

    words: tuple[str, ...] = ()
    # None asks for one whose availability is not known.
    available: bool | None = False


@dataclass(frozen=True)
class Saved:
    name: str


@dataclass(frozen=True)
class StoredSet:
    """One of i2b2's patient or encounter sets, by its number."""

    number: int
    level: Level


@dataclass(frozen=True)
class All:
    """With no parts, everyone."""

    parts: tuple[Criterion, ...] = ()


@dataclass(frozen=True)
class AnyOf:
    """With no parts, no one."""

    parts: tuple[Criterion, ...] = ()


@dataclass(frozen=True)
class Not:
    part: Criterion


@dataclass(frozen=True)
class Same:
    """`part` holds within one visit, observation or tumour, or anywhere in one patient."""

    level: Level
    part: Criterion


@dataclass(frozen=True)
class Occurrences:
    """An event of a sequence: the facts of each thing at this level that meets `part`. As in
    i2b2 they are all of its facts, unless `only` narrows them."""

    level: Level
    part: Criterion
    only: Criterion | None = None


@dataclass(frozen=True)
class Milestone:
    """A date of the patient's own, as an event of a sequence."""

    column: Literal["index_date", "death_date"]


@dataclass(frozen=True)
class Anchor:
    """A date of the event at this position: of any one of its facts, or the first or the last."""

    event: int
    pick: Literal["any", "first", "last"] = "any"
    column: Literal["start_date", "end_date", "visit_start", "visit_end"] = "start_date"


@dataclass(frozen=True)
class Link:
    """`later` compares so with `earlier` plus a calendar interval."""

    later: Anchor
    comparison: Comparison
    earlier: Anchor
    amount: int = 0
    unit: Literal["second", "minute", "hour", "day", "month", "year"] = "day"


@dataclass(frozen=True)
class Sequence:
    """There is one fact of each event such that all links hold. Undated facts take no part, and a
    calendar date is never compared with a relative one."""

    events: tuple[Occurrences | Milestone, ...]
    links: tuple[Link, ...]
    whole_days: bool = True
    same_visit: bool = False


Criterion = (
    Facts | Dimension | Person | Specimens | Saved | StoredSet | All | AnyOf | Not | Same | Sequence
)


@dataclass
class Query:
    """A criterion, with the steps by which its attrition is told."""

    criterion: Criterion
    steps: list[tuple[str, Criterion]]
    notes: list[str] = field(default_factory=list)
    # Each smallest criterion, as it was written.
    written: list[tuple[str, Criterion]] = field(default_factory=list)


def walk(criterion: Criterion) -> Iterator[Criterion]:
    yield criterion
    match criterion:
        case All(parts) | AnyOf(parts):
            for part in parts:
                yield from walk(part)
        case Not(part) | Same(_, part):
            yield from walk(part)
        case Sequence(events):
            for event in events:
                if isinstance(event, Occurrences):
                    yield from walk(event.part)
