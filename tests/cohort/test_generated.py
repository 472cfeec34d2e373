"""Generated cohorts agree between the SQL, the engine's shortcuts and a plain evaluator."""

import random
from datetime import datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cohort.naive import World
from warehouse.cohort import model, postings
from warehouse.cohort.certainty import surely
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import Level
from warehouse.ontology import store
from warehouse.ontology.terms import Term

PARENTS = {"A1": "A", "A2": "A", "A21": "A2", "B1": "B"}
CODES = ["A", "B", "C", *PARENTS]
DAYS = [datetime(2020, 1, 31) + timedelta(days) for days in (0, 0.5, 1, 29, 30, 366)]
PLACEHOLDERS = {"R": datetime(1900, 1, 1), "U": datetime(1800, 1, 1)}


def invent():
    dice = random.Random(1)
    patients, visits, facts = [], [], {}
    for number in range(1, 25):
        born = dice.choice(
            [None, datetime(1970, 1, 31), datetime(1970, 2, 1), datetime(1950, 6, 1)]
        )
        patients.append(
            {
                "patient_num": number,
                "sex_cd": dice.choice(["F", "M", None]),
                "birth_date": born,
                "age_at_index": dice.choice([None, 49, 50]),
            }
        )
        own = [number * 10 + n for n in range(dice.randrange(3))]
        visits += [{"patient_num": number, "encounter_num": visit} for visit in own]
        for _ in range(dice.randrange(9)):
            kind = dice.choice("CCCCCRU")
            start = (
                dice.choice(DAYS)
                if kind == "C"
                else PLACEHOLDERS[kind] + timedelta(dice.choice([0, 30]) * (kind == "R"))
            )
            observation = {
                "patient_num": number,
                "encounter_num": dice.choice([-1, *own, *own]),
                "concept_cd": dice.choice(CODES),
                "provider_id": "@",
                "start_date": start,
                "instance_num": dice.choice([1, 1, 2]),
                "date_kind": kind,
            }
            tumour = {
                "tumour_site": None,
                "tumour_side": dice.choice(["left", "right", None]),
                "tumour_episode": None,
                "tumour_number": None,
            }
            end = dice.choice([None, start + timedelta(20)])
            if any(key[:-1] == tuple(observation.values()) for key in facts):
                continue
            for modifier in dice.sample(["@", "@", "DOSE"], 2):
                number_or_not = dice.choice(["E", "E", "L", "LE", "G", "GE", "range", None])
                value = number_or_not and dice.randrange(2, 6)
                facts[*observation.values(), modifier] = (
                    observation
                    | tumour
                    | {
                        "modifier_cd": modifier,
                        "end_date": end,
                        "valtype_cd": "N" if value else None,
                        "tval_char": "GE" if number_or_not == "range" else number_or_not,
                        "nval_num": value,
                        "nval_high": value + 2 if number_or_not == "range" else None,
                    }
                )
    return World(patients, visits, list(facts.values()), PARENTS)


WORLD = invent()


@pytest.fixture(scope="module")
def database(new_site):
    database = new_site().warehouse._database
    with database.steward() as session:
        for table, rows in (
            ("patient_dimension", WORLD.patients),
            ("visit_dimension", WORLD.visits),
            ("observation_fact", WORLD.stored),
        ):
            session.copy(table, pl.DataFrame(rows, infer_schema_length=None))
        store.save(
            session,
            [Term(code, code, parents=tuple(filter(None, [PARENTS.get(code)]))) for code in CODES],
        )
        postings.rebuild(session)
        session.execute("ANALYZE")
    return database


one_of = st.sampled_from
comparisons = one_of(["=", "<", "<=", ">", ">="])
values = st.integers(1, 8).map(Decimal)
concepts = st.builds(
    model.Concepts,
    st.lists(one_of(CODES), min_size=1, max_size=3).map(tuple),
    one_of([True, True, False]),
)
tests = st.one_of(
    st.builds(model.Number, comparisons, values),
    st.builds(model.Number, st.just("between"), values, values),
    st.builds(model.When, one_of(["start_date", "end_date"]), comparisons, one_of(DAYS)),
    st.builds(model.Age, comparisons, one_of([Decimal(49), Decimal(50)])),
    st.builds(
        model.Column, st.just("modifier_cd"), one_of(["in", "not in"]), one_of([("@",), ("DOSE",)])
    ),
)
dated = st.builds(
    model.Facts, concepts, st.lists(tests, max_size=1).map(tuple), st.none(), concepts
)
facts = dated | st.builds(
    model.Facts,
    concepts,
    st.lists(tests, max_size=2).map(tuple),
    st.tuples(comparisons, st.integers(1, 3)),
)
people = one_of(
    [model.Person("sex", "=", "F"), model.Person("sex"), model.Person("age", ">=", Decimal(50))]
)


@st.composite
def sequences(draw):
    in_visit = st.builds(
        lambda a, b, only: model.Occurrences(Level.VISIT, model.All((a, b)), a if only else None),
        dated,
        dated,
        st.booleans(),
    )
    event = (
        st.builds(model.Occurrences, one_of([Level.INSTANCE, Level.INSTANCE, Level.PATIENT]), dated)
        | in_visit
    )
    events = draw(st.lists(event, min_size=2, max_size=3))

    def anchor(position):
        return model.Anchor(
            position,
            draw(one_of(["any", "any", "first", "last"])),
            draw(one_of(["start_date", "start_date", "end_date"])),
        )

    links = [
        model.Link(
            anchor(position + 1),
            draw(comparisons),
            anchor(position),
            *draw(one_of([(0, "day"), (29, "day"), (1, "month"), (1, "year")])),
        )
        for position in range(len(events) - 1)
        for _ in range(draw(st.integers(1, 2)))
    ]
    return model.Sequence(tuple(events), tuple(links), whole_days=draw(st.booleans()))


def combined(parts):
    several = st.lists(parts, min_size=1, max_size=3).map(tuple)
    return st.one_of(
        st.builds(model.All, several),
        st.builds(model.AnyOf, several),
        st.builds(model.Not, parts),
        st.builds(model.Same, one_of(Level), st.builds(model.All, several)),
    )


@settings(max_examples=300)
@given(st.recursive(st.one_of(facts, facts, people, sequences()), combined, max_leaves=6))
def test_three_ways_agree(database, criterion):
    expected = WORLD.cohort(criterion)
    with database.snapshot() as session:
        engine = Engine(session)
        assert set(session.column(engine.compiler.statement(criterion))) == expected
        assert engine.patients(criterion).tolist() == sorted(expected)
        assert set(engine.patients(surely(criterion, True))) <= expected
        assert not set(engine.patients(surely(criterion, False))) & expected
