"""Compiles a criterion to one SQL statement."""

from typing import assert_never

from warehouse.cohort import conditions
from warehouse.cohort.conditions import literal
from warehouse.cohort.model import (
    All,
    Anchor,
    AnyOf,
    Criterion,
    Dimension,
    Facts,
    Level,
    Milestone,
    Not,
    Occurrences,
    Person,
    Same,
    Saved,
    Sequence,
    Specimens,
    StoredSet,
)

EVERYTHING = {
    Level.PATIENT: "patient_dimension",
    Level.VISIT: "visit_dimension",
    Level.INSTANCE: "observation_fact",
    Level.TUMOUR: "tumour_fact",
}
SETS = {Level.PATIENT: "qt_patient_set_collection", Level.VISIT: "qt_patient_enc_collection"}
OCCASION = ("encounter_num", "start_date", "instance_num")
VISIT_DATES = {"visit_start": "v.start_date", "visit_end": "v.end_date"}


class Compiler:
    def __init__(self, imported: bool) -> None:
        # Our loader gives -1 to facts with no visit. To i2b2 that is a visit like any other.
        self.real_visit = [] if imported else ["f.encounter_num <> -1"]

    def statement(self, criterion: Criterion) -> str:
        return f"SELECT DISTINCT patient_num FROM {_nested(self.select(criterion, Level.PATIENT))} cohort"

    def select(self, criterion: Criterion, level: Level) -> str:
        """The keys of the things at this level that meet the criterion, perhaps repeated."""
        key = ", ".join(level.value)
        if _own_level(criterion, level) is not level:
            return self._all((criterion,), level)
        match criterion:
            case Facts():
                return self._facts(criterion, level)
            case Dimension(lookup, dates):
                # i2b2's ontologies refer to this row as `e`.
                tests = [
                    conditions.about(lookup, "e"),
                    *(conditions.passes(one, "e") for one in dates),
                ]
                return _query(key, f"{lookup.table} e", tests)
            case Person():
                return _query(key, "patient_dimension", [conditions.person(criterion)])
            case Specimens():
                return _query(key, "patient_specimen", [conditions.specimen(criterion)])
            case Saved(name):
                return _query(key, "cohort_member", [f"cohort = {literal(name)}"])
            case StoredSet(number, kind):
                return _query(key, SETS[kind], [f"result_instance_id = {number}"])
            case All(parts):
                return self._all(parts, level)
            case Not():
                return self._all((criterion,), level)
            case AnyOf(parts):
                selects = [_nested(self.select(part, level)) for part in parts]
                return "\nUNION ALL\n".join(selects) or _query(key, EVERYTHING[level], ["false"])
            case Same(inner, part):
                select = self.select(part, inner)
                return select if inner is level else f"SELECT {key} FROM {_nested(select)} same"
            case Sequence():
                return self._sequence(criterion)
        assert_never(criterion)

    def fact_conditions(self, facts: Facts) -> list[str]:
        return [conditions.about(facts.subject), *map(conditions.passes, facts.tests)]

    def _facts(self, facts: Facts, level: Level) -> str:
        key = ", ".join(level.value)
        tests = self.fact_conditions(facts) + (self.real_visit if level is Level.VISIT else [])
        if facts.times is None:
            return _query(key, _facts_at(level), tests)
        # An observation's modifiers are further rows, and must not count as further times.
        apart = OCCASION if facts.by_occasion else Level.INSTANCE.value
        observation = ", ".join(dict.fromkeys((*level.value, *apart)))
        observations = _nested(_query(f"DISTINCT {observation}", _facts_at(level), tests))
        comparison, times = facts.times
        return f"SELECT {key} FROM {observations} observed\nGROUP BY {key} HAVING count(*) {comparison} {times}"

    def _all(self, parts: tuple[Criterion, ...], level: Level) -> str:
        """Parts at this level meet by set operations, which no poor estimate can make slow.
        A part at a coarser level is a filter."""
        kept, dropped, filters = list[str](), list[str](), list[str]()
        for part in parts:
            inner = part.part if isinstance(part, Not) else part
            own = _own_level(inner, level)
            select = _nested(self.select(inner, own))
            if own is level:
                (dropped if inner is not part else kept).append(select)
            else:
                same = " AND ".join(f"whole.{name} = part.{name}" for name in own.value)
                negation = "NOT " if inner is not part else ""
                filters.append(f"{negation}EXISTS (SELECT FROM {select} whole WHERE {same})")
        key = ", ".join(level.value)
        start = "\nINTERSECT\n".join(kept) or f"SELECT {key} FROM {EVERYTHING[level]}"
        select = "\nEXCEPT\n".join([start, *dropped])
        return _query(key, f"{_nested(select)} part", filters) if filters else select

    def _sequence(self, sequence: Sequence) -> str:
        anchors = dict.fromkeys(
            anchor for link in sequence.links for anchor in (link.earlier, link.later)
        )
        shared = ["patient_num", "date_kind", *(["encounter_num"] if sequence.same_visit else [])]
        events, sources = [], []
        for number, event in enumerate(sequence.events):
            own = [anchor for anchor in anchors if anchor.event == number]
            dates: list[str] = list(dict.fromkeys(anchor.column for anchor in own))
            events.append(
                f"event{number} AS {_nested(self._event(event, shared, dates, sequence.whole_days))}"
            )
            if not own or any(anchor.pick == "any" for anchor in own):
                sources.append(f"(SELECT DISTINCT * FROM event{number}) any{number}")
            sources += [
                _extreme(anchor, sequence.same_visit) for anchor in own if anchor.pick != "any"
            ]
        joined = sources[0] + "".join(
            f"\nJOIN {source} USING ({', '.join(shared)})" for source in sources[1:]
        )
        links = [
            f"{_date(link.later)} {link.comparison} {_date(link.earlier)}"
            + (f" + interval '{link.amount} {link.unit}'" if link.amount else "")
            for link in sequence.links
        ]
        return "WITH " + ",\n".join(events) + "\n" + _query("patient_num", joined, links)

    def _event(
        self, event: Occurrences | Milestone, shared: list[str], dates: list[str], whole_days: bool
    ) -> str:
        cast = "::date" if whole_days else ""
        if isinstance(event, Milestone):
            columns = [*shared, *(f"{event.column}{cast} AS {name}" for name in dates)]
            return _query(", ".join(columns), "patient_dimension", [f"{event.column} IS NOT NULL"])
        tests = ["f.date_kind <> 'U'", *(self.real_visit if "encounter_num" in shared else [])]
        source, part = _facts_at(event.level), event.part
        while isinstance(part, All | AnyOf) and len(part.parts) == 1:
            part = part.parts[0]
        plain = isinstance(part, Facts) and not part.times
        if event.level is Level.INSTANCE and not plain and "end_date" not in dates:
            source = f"{_nested(self.select(part, event.level))} f"
        else:
            tests.append(self._within(part, event.level))
        if event.only:
            tests.append(self._within(event.only, Level.INSTANCE))
        if VISIT_DATES.keys() & dates:
            source += " JOIN visit_dimension v USING (patient_num, encounter_num)"
        columns = [f"f.{name}" for name in shared]
        columns += [f"{VISIT_DATES.get(name, f'f.{name}')}{cast} AS {name}" for name in dates]
        return _query(", ".join(columns), source, tests)

    def _within(self, criterion: Criterion, level: Level) -> str:
        """That the fact `f` belongs to something at this level that meets the criterion."""
        if level is Level.INSTANCE and isinstance(criterion, Facts) and not criterion.times:
            return " AND ".join(self.fact_conditions(criterion))
        # What is not known of a tumour is null, and two such nulls are the same.
        same = (
            f"whole.{name} {'IS NOT DISTINCT FROM' if name.startswith('tumour') else '='} f.{name}"
            for name in level.value
        )
        return f"EXISTS (SELECT FROM {_nested(self.select(criterion, level))} whole WHERE {' AND '.join(same)})"


def _facts_at(level: Level) -> str:
    return "tumour_fact f" if level is Level.TUMOUR else "observation_fact f"


def _own_level(criterion: Criterion, level: Level) -> Level:
    """The finest level within this one at which the criterion can tell things apart."""
    match criterion:
        case Facts() | All(()) | AnyOf(()):
            return level
        case Dimension(lookup):
            return level.shared_with(
                Level.VISIT if lookup.table == "visit_dimension" else Level.PATIENT
            )
        case Same(inner, _) | StoredSet(_, inner):
            return level.shared_with(inner)
        case Not(part):
            return _own_level(part, level)
        case All(parts) | AnyOf(parts):
            return max((_own_level(part, level) for part in parts), key=lambda one: len(one.value))
    return Level.PATIENT


def _extreme(anchor: Anchor, with_visit: bool) -> str:
    """The patient's first or last date of an event, and if asked the visits that have it."""
    function, column = "min" if anchor.pick == "first" else "max", anchor.column
    event, key = f"event{anchor.event}", "patient_num, date_kind"
    select = f"SELECT {key}, {function}({column}) AS {column} FROM {event} GROUP BY 1, 2"
    if with_visit:
        select = f"SELECT DISTINCT * FROM ({select}) extreme JOIN {event} USING ({key}, {column})"
    return f"({select}) {_alias(anchor)}"


def _alias(anchor: Anchor) -> str:
    return (
        f"any{anchor.event}"
        if anchor.pick == "any"
        else f"{anchor.pick}_{anchor.column}{anchor.event}"
    )


def _date(anchor: Anchor) -> str:
    return f"{_alias(anchor)}.{anchor.column}"


def _query(columns: str, source: str, tests: list[str]) -> str:
    where = "\nWHERE " + "\n  AND ".join(tests) if tests else ""
    return f"SELECT {columns} FROM {source}{where}"


def _nested(select: str) -> str:
    return "(\n  " + select.replace("\n", "\n  ") + "\n)"
