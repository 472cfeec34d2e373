"""Each patient's value of each variable."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from warehouse.cohort.conditions import ATTRIBUTES
from warehouse.cohort.sets import Patients
from warehouse.ontology import store
from warehouse.ontology.terms import Term, qualified_code
from warehouse.session import Session
from warehouse.tables.columns import PERSONAL, Wanted, among
from warehouse.tables.cutoff import DATE_KIND, MOMENT, Cutoff
from warehouse.tables.reductions import measure, reduce_facts, usual_unit

DATED = {"patient_num": pl.Int32, "date_kind": DATE_KIND, "start_date": MOMENT}
VALUES = DATED | {
    "variable": pl.Categorical,
    "concept": pl.Categorical,
    "value": pl.Categorical,
    "number": pl.Float64,
    "unit": pl.Categorical,
    "preference": pl.Int32,
}
PATIENTS_AT_A_TIME = 20_000


@dataclass
class PatientTable:
    """Numbers are floats, ordered categories Enums, other categories text, and events Boolean."""

    frame: pl.DataFrame
    units: dict[str, str] = field(default_factory=dict)


def patient_table(
    session: Session,
    wanted: Sequence[Wanted],
    patients: Patients | None = None,
    whole_values: bool = True,
    cutoff: Cutoff | None = None,
    timeless: Collection[str] = (),
) -> PatientTable:
    """With `whole_values`, subdivisions count as their whole: "II" is neither above nor below
    "IIA". The cutoff does not apply to the variables in `timeless`."""
    frame = session.frame(
        f"""SELECT patient_num, {ATTRIBUTES["age"]}, nullif(sex_cd, '') FROM patient_dimension
            WHERE {among(patients)} ORDER BY 1""",
        {"patient_num": pl.Int32, "age": pl.Float64, "sex": pl.String},
    )
    if cutoff and cutoff.strict:
        frame = frame.join(cutoff.moments, "patient_num", "semi", maintain_order="left")
    table, numbers = PatientTable(frame), frame.select("patient_num")
    wanted = list(dict.fromkeys(wanted))
    terms = store.fetch(session, [one.code for one in wanted if one.code not in PERSONAL])
    plain = [one.code for one in wanted if one.code in terms and not one.reduction]
    values = _chosen(session, plain, numbers["patient_num"], patients is None, cutoff, timeless)
    columns = []
    for one in wanted:
        if one.code in PERSONAL:
            columns.append(frame[one.code])
            continue
        term, own_cutoff = terms[one.code], None if one.code in timeless else cutoff
        if one.reduction:
            own, unit = reduce_facts(session, patients, term, one.reduction, own_cutoff)
        elif one.code in values:
            own = values.pop(one.code).cast({pl.selectors.categorical(): pl.String})
            whole, unit = term.kind == "category" and whole_values, usual_unit(own)
            column = whole_value(session, term) if whole else measure(own)
            own = own.select("patient_num", column.alias(one.code))
        elif _has_values(session, term):
            own, unit = numbers.with_columns(pl.lit(None, pl.Float64).alias(one.code)), None
        else:
            own, unit = _presence(session, one.code, numbers, own_cutoff), None
        joined = numbers.join(own, "patient_num", "left", maintain_order="left").to_series(1)
        columns.append(joined.fill_null(False) if one.reduction == "presence" else joined)
        if unit := unit or term.unit:
            table.units[joined.name] = unit
    table.frame = numbers.with_columns(columns)
    return table


def whole_value(session: Session, term: Term) -> pl.Expr:
    """The undivided value of a category that each `concept` lies under."""
    wholes = session.rows(
        """SELECT c.descendant, substr(whole.name, %s), whole.rank
           FROM term_edge e JOIN term whole ON whole.code = e.child AND whole.kind = 'value'
           JOIN term_closure c ON c.ancestor = whole.code
           WHERE e.parent = %s ORDER BY whole.rank""",
        [len(term.name) + 2, term.code],
    )
    ordered = all(rank is not None for *_, rank in wholes)
    kind = pl.Enum(list(dict.fromkeys(name for _, name, _ in wholes))) if ordered else pl.String
    return pl.col("concept").replace_strict(
        {code: name for code, name, _ in wholes}, return_dtype=kind
    )


def _chosen(
    session: Session,
    codes: list[str],
    numbers: pl.Series,
    everyone: bool,
    cutoff: Cutoff | None,
    timeless: Collection[str],
) -> dict[str, pl.DataFrame]:
    """By variable, each patient's preferred value among those that are in time."""

    def read(reader: Session, some: pl.Series) -> pl.DataFrame:
        which = f"patient_num BETWEEN {some[0]} AND {some[-1]}" if everyone else among(some)
        # The planner expects few facts a variable, and would fetch everyone's for each batch.
        reader.execute("SET LOCAL enable_nestloop = off")
        facts = reader.frame(
            f"""SELECT {", ".join(VALUES)} FROM ranked_value
                WHERE variable = ANY (%s) AND {which} AND (%s OR preference = 1)""",
            VALUES,
            [codes, cutoff is not None],
        )
        reader.execute("RESET enable_nestloop")
        return facts

    starts = range(0, len(numbers) if codes else 0, PATIENTS_AT_A_TIME)
    parts: dict[str, list[pl.DataFrame]] = {}
    for facts in session.map(read, [numbers.slice(at, PATIENTS_AT_A_TIME) for at in starts]):
        if cutoff:
            facts = cutoff.keep(facts, pl.col("variable").is_in(list(timeless)))
        for (code,), own in facts.partition_by("variable", as_dict=True).items():
            own = own.sort("preference").unique("patient_num", keep="first")
            kept = own.select("patient_num", "concept", "value", "number", "unit")
            parts.setdefault(str(code), []).append(kept)
    return {code: pl.concat(own) for code, own in parts.items()}


def _has_values(session: Session, term: Term) -> bool:
    valued = "SELECT FROM observation_fact WHERE concept_cd = %s AND valtype_cd IN ('N', 'T')"
    return term.kind in ("number", "category") or bool(
        session.value(f"SELECT EXISTS ({valued} AND modifier_cd = '@')", [term.code])
    )


def _presence(
    session: Session, code: str, numbers: pl.DataFrame, cutoff: Cutoff | None
) -> pl.DataFrame:
    """True where recorded. False where denied or, if no source ever denies it, not recorded."""
    query = f"""SELECT {", ".join(DATED)} FROM observation_fact
                JOIN term_closure ON descendant = concept_cd WHERE ancestor = %s"""
    facts = [session.frame(query, DATED, [one]) for one in (code, qualified_code(code, "negated"))]
    has, denied = (
        pl.col("patient_num").is_in((cutoff.keep(one) if cutoff else one)["patient_num"].implode())
        for one in facts
    )
    known = pl.when(has).then(True).when(denied | facts[1].is_empty()).then(False)
    return numbers.with_columns(known.alias(code))
