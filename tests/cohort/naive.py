"""What a criterion means, as slowly and plainly as possible, on lists of dicts."""

import calendar
import itertools
import operator
from datetime import datetime, timedelta

from warehouse.cohort import model
from warehouse.cohort.model import Level

COMPARE = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ATTRIBUTES = {"sex": "sex_cd", "age": "age_at_index"}


class World:
    def __init__(self, patients, visits, facts, parents):
        self.patients, self.visits, self.stored, self.parents = patients, visits, facts, parents
        self.facts = []
        for (
            fact
        ) in facts:  # a fact that tells no side is of the patient's one side, if there is one
            sides = {f["tumour_side"] for f in facts if f["patient_num"] == fact["patient_num"]} - {
                None
            }
            self.facts.append(fact | {"tumour_side": sides.pop()} if len(sides) == 1 else fact)
        self.patient = {patient["patient_num"]: patient for patient in patients}

    def cohort(self, criterion):
        return {
            number
            for number in self.patient
            if self.holds(criterion, Level.PATIENT, {"patient_num": number})
        }

    def holds(self, criterion, level, thing):
        """Whether the criterion holds within one patient, visit, observation or tumour."""
        match criterion:
            case model.All(parts):
                return all(self.holds(part, level, thing) for part in parts)
            case model.AnyOf(parts):
                return any(self.holds(part, level, thing) for part in parts)
            case model.Not(part):
                return not self.holds(part, level, thing)
            case model.Person(attribute, comparison, value):
                own = self.patient[thing["patient_num"]][ATTRIBUTES[attribute]]
                return own is not None and (comparison is None or COMPARE[comparison](own, value))
            case model.Same(inner, part):
                shared = level.shared_with(inner)
                return any(
                    self.holds(part, inner, one)
                    for one in self.things(inner)
                    if within(one, thing, shared)
                )
            case model.Facts(times=times):
                found = {
                    key(fact, Level.INSTANCE)
                    for fact in self.facts
                    if within(fact, thing, level) and self.fits(criterion, fact)
                }
                return bool(found) and (times is None or COMPARE[times[0]](len(found), times[1]))
            case model.Sequence():
                return self.in_sequence(criterion, thing["patient_num"])

    def things(self, level):
        return {Level.PATIENT: self.patients, Level.VISIT: self.visits}.get(level, self.facts)

    def fits(self, criterion, fact):
        line = [fact["concept_cd"]]
        while criterion.subject.with_descendants and line[-1] in self.parents:
            line.append(self.parents[line[-1]])
        return any(code in criterion.subject.codes for code in line) and all(
            self.passes(test, fact) for test in criterion.tests
        )

    def passes(self, test, fact):
        match test:
            case model.Column(name, comparison, values):
                return fact[name] is not None and (fact[name] in values) == (comparison == "in")
            case model.When(column, comparison, moment):
                return (
                    fact["date_kind"] == "C"
                    and fact[column] is not None
                    and COMPARE[comparison](fact[column], moment)
                )
            case model.Age(comparison, years):
                born, day = self.patient[fact["patient_num"]]["birth_date"], fact["start_date"]
                if born is None or fact["date_kind"] != "C":
                    return False
                return COMPARE[comparison](
                    day.year - born.year - ((day.month, day.day) < (born.month, born.day)), years
                )
            case model.Number(comparison, value, upper):
                if fact["valtype_cd"] != "N":
                    return False
                if comparison == "between":
                    return all(value <= one <= upper for one in possible(fact))
                return all(COMPARE[comparison](one, value) for one in possible(fact))

    def in_sequence(self, sequence, number):
        rows = [
            [
                fact
                for fact in self.facts
                if fact["patient_num"] == number and self.occurs(event, fact)
            ]
            for event in sequence.events
        ]

        def date(anchor, chosen):
            own = chosen[anchor.event]
            if anchor.pick == "any":
                moment = own[anchor.column]
            else:
                moments = [
                    f[anchor.column]
                    for f in rows[anchor.event]
                    if f["date_kind"] == own["date_kind"] and f[anchor.column]
                ]
                moment = (min if anchor.pick == "first" else max)(moments, default=None)
            return moment and (
                datetime.combine(moment, datetime.min.time()) if sequence.whole_days else moment
            )

        def linked(link, chosen):
            later, earlier = date(link.later, chosen), date(link.earlier, chosen)
            return (
                later
                and earlier
                and COMPARE[link.comparison](later, plus(earlier, link.amount, link.unit))
            )

        return any(
            len({fact["date_kind"] for fact in chosen}) == 1
            and all(linked(link, chosen) for link in sequence.links)
            for chosen in itertools.product(*rows)
        )

    def occurs(self, event, fact):
        if fact["date_kind"] == "U" or (event.level is Level.VISIT and fact["encounter_num"] == -1):
            return False
        if event.level is Level.INSTANCE and isinstance(event.part, model.Facts):
            return self.fits(event.part, fact)
        return self.holds(event.part, event.level, fact) and (
            event.only is None or self.fits(event.only, fact)
        )


def key(row, level):
    return tuple(row[column] for column in level.value)


def within(row, thing, level):
    return key(row, level) == key(thing, level) and (
        level is not Level.VISIT or row["encounter_num"] != -1
    )


def possible(fact):
    """The true values that a stored one allows, on a grid finer than any that is asked for."""
    value, grid = fact["nval_num"], [n / 2 for n in range(-10, 30)]
    if fact["nval_high"] is not None:
        return [one for one in grid if value <= one <= fact["nval_high"]]
    sign = {"E": "=", "L": "<", "LE": "<=", "G": ">", "GE": ">="}[fact["tval_char"]]
    return [one for one in grid if COMPARE[sign](one, value)]


def plus(moment, amount, unit):
    if unit == "day":
        return moment + timedelta(amount)
    year, month = divmod(
        moment.year * 12 + moment.month - 1 + amount * (12 if unit == "year" else 1), 12
    )
    return moment.replace(
        year=year, month=month + 1, day=min(moment.day, calendar.monthrange(year, month + 1)[1])
    )
