"""Why one patient is in a cohort or out of it, and what a query had to skip."""

from typing import Any

from warehouse.cohort import conditions, sets
from warehouse.cohort.certainty import surely
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import (
    Age,
    All,
    Concepts,
    Criterion,
    Facts,
    Level,
    Person,
    Query,
    Same,
    Sequence,
    Specimens,
    When,
    walk,
)
from warehouse.errors import InputError
from warehouse.ontology import search, store
from warehouse.queries import Rows
from warehouse.wording import counted

COLUMNS = ["criterion", "verdict", "fact", "value", "date", "day", "source", "matches"]
MOST_FACTS = 12

EVIDENCE = """
SELECT coalesce(t.name, f.concept_cd) || CASE f.modifier_cd WHEN '@' THEN '' ELSE ', ' || coalesce(
           (SELECT min(name_char) FROM modifier_dimension WHERE modifier_cd = f.modifier_cd), f.modifier_cd) END
           AS fact,
       CASE WHEN f.valtype_cd = 'N' THEN concat_ws(
                ' ', CASE WHEN f.nval_high IS NULL THEN nullif(comparator_sign(f.tval_char), '=') END,
                f.nval_num::float8,
                'to ' || f.nval_high::float8, f.units_cd)
            WHEN f.valtype_cd = 'T' AND t.variable IS NULL THEN f.tval_char END AS value,
       CASE WHEN f.date_kind = 'C' THEN f.start_date END AS date,
       CASE WHEN f.date_kind = p.date_kind THEN f.start_date::date - p.index_date::date END AS day,
       f.sourcesystem_cd AS source,
       ({matches}) IS TRUE AS matches
FROM observation_fact f
LEFT JOIN term t ON t.code = f.concept_cd
LEFT JOIN patient_dimension p ON p.patient_num = f.patient_num
WHERE f.patient_num = {patient} AND ({related})
ORDER BY matches DESC, f.date_kind, f.start_date, 1 LIMIT {most}
"""


def explain(engine: Engine, query: Query, patient: int) -> Rows:
    """Each step's verdict, with the facts that met it, and then the related ones that did not."""
    if not engine.session.value(
        "SELECT count(*) FROM patient_dimension WHERE patient_num = %s", [patient]
    ):
        raise InputError(f"There is no patient {patient}.")
    records = []
    for name, step in query.steps:
        met = patient in engine.patients(step)
        sure = patient in engine.patients(surely(step, met))
        verdict = (
            ("met" if met else "failed")
            if sure
            else ("met, as not recorded" if met else "not recorded")
        )
        evidence = _evidence(engine, step, patient) or [{}]
        records += [{"criterion": name, "verdict": verdict, **one} for one in evidence]
    return Rows.of(records, COLUMNS)


def _evidence(engine: Engine, step: Criterion, patient: int) -> list[dict[str, Any]]:
    session, leaves = engine.session, list(dict.fromkeys(walk(step)))
    evidence = []
    for attribute in dict.fromkeys(one.attribute for one in leaves if isinstance(one, Person)):
        value = session.value(
            f"SELECT ({conditions.ATTRIBUTES[attribute]})::text FROM patient_dimension"
            f" WHERE patient_num = {patient:d}"
        )
        evidence.append({"fact": attribute, "value": value})
    if facts := [one for one in leaves if isinstance(one, Facts)]:
        matches = " OR ".join(" AND ".join(engine.compiler.fact_conditions(one)) for one in facts)
        related = " OR ".join(
            conditions.about(subject)
            for one in facts
            for subject in (one.subject, one.recorded)
            if subject
        )
        evidence += session.records(
            EVIDENCE.format(matches=matches, related=related, patient=int(patient), most=MOST_FACTS)
        )
    return evidence


def emptiness_notes(engine: Engine, query: Query) -> list[str]:
    """A criterion that no one meets is more often the wrong term than a finding."""
    notes = []
    for text, criterion in query.written:
        if len(engine.patients(criterion)):
            continue
        words, told = text.strip("\"'"), f"No patient at all meets: {text}."
        match criterion:
            case Facts(recorded=Concepts((code,)) as variable) if not len(
                engine.patients(Facts(variable))
            ):
                words = store.fetch(engine.session, [code])[code].name
                told += f" None has any record of {words}."
            case Specimens(kind, True) if len(engine.patients(Specimens(kind, None))):
                told += " Some have such specimens, of unknown availability: leave out 'available'."
        named = search.containing(engine.session, words, 3)
        used = [term for term in named if len(engine.patients(Facts(Concepts((term.code,)))))]
        others = "; ".join(f"{term.code} ({term.name})" for term in used)
        notes.append(told + (f" These have patients: {others}." if used else ""))
    for one in walk(query.criterion) if query.written else ():
        if isinstance(one, Same) and one.level is Level.VISIT and not len(engine.patients(one)):
            notes.append(
                "No visit meets all of a 'same visit'. Facts that name no visit take no part in it."
            )
    return notes


def conflict_notes(engine: Engine, query: Query) -> list[str]:
    """A criterion on a category is met by any one fact, whatever the patient's others say."""
    notes = []
    for text, criterion in query.written:
        match criterion:
            case Facts(Concepts(chosen, False), (), None, Concepts((variable,))):
                others = Concepts(_other_values(engine, variable, chosen), False)
                both = engine.patients(All((criterion, Facts(others))))
                if count := len(both) and len(
                    sets.intersection(both, engine.patients(query.criterion))
                ):
                    notes.append(
                        f"{text}: for {counted(count, 'patient')} here, another source, date or "
                        "tumour gives another value. Add 'from SOURCE' to go by one source."
                    )
    return notes


def _other_values(engine: Engine, variable: str, chosen: tuple[str, ...]) -> tuple[str, ...]:
    """Stage II is not another value than IIA."""
    statement = """SELECT code FROM term WHERE variable = %s AND NOT EXISTS (
        SELECT FROM term_closure WHERE ancestor = code AND descendant = ANY (%s)) ORDER BY 1"""
    return engine.remembered(
        ("others", variable, chosen),
        lambda: tuple(engine.session.column(statement, [variable, list(chosen)])),
    )


def date_notes(engine: Engine, criterion: Criterion) -> list[str]:
    """What the user must know about a query that goes by dates."""
    lacking: dict[Any, str] = {}
    for one in walk(criterion):
        if isinstance(one, Sequence):
            lacking |= {
                leaf.subject: "= 'U'"
                for leaf in walk(one)
                if isinstance(leaf, Facts) and leaf.subject not in lacking
            }
        elif isinstance(one, Facts) and any(isinstance(test, When) for test in one.tests):
            lacking[one.subject] = "<> 'C'"
        elif isinstance(one, Facts) and any(isinstance(test, Age) for test in one.tests):
            lacking.setdefault(one.subject, "= 'U'")
    notes = []
    if "<> 'C'" in lacking.values() and engine.session.value(
        "SELECT bool_or(dates_shifted) FROM data_source"
    ):
        notes.append("Dates are shifted: each patient's lie 1 to 365 days before the true ones.")
    if lacking:
        which = " OR ".join(
            f"{conditions.about(subject)} AND date_kind {kind}" for subject, kind in lacking.items()
        )
        # The first condition leads to the small index of such facts.
        skipped = engine.session.value(
            f"SELECT count(*) FROM observation_fact f WHERE date_kind <> 'C' AND ({which})"
        )
        if skipped:
            notes.append(f"{SKIPPED}: {skipped:,}.")
    return notes


SKIPPED = "Facts that were skipped for want of a date"
SOME_SKIPPED = "Some facts were skipped for want of a date."
