"""A patient's facts, and one value out of several: the first, the greatest, the mean."""

from collections.abc import Collection

import polars as pl

from warehouse import units
from warehouse.cohort.conditions import listed
from warehouse.cohort.sets import Patients
from warehouse.errors import InputError
from warehouse.ontology.terms import Term
from warehouse.session import Session
from warehouse.tables.columns import among
from warehouse.tables.cutoff import DATE_KIND, MOMENT, Cutoff

FACT = {
    "patient_num": pl.Int32, "concept": pl.String, "name": pl.String, "variable": pl.String,
    "value": pl.String, "comparator": pl.String, "number": pl.Float64, "number_high": pl.Float64,
    "unit": pl.String, "start_date": MOMENT, "end_date": MOMENT, "day": pl.Int32,
    "encounter_num": pl.Int32, "tumour_site": pl.String, "tumour_side": pl.String,
    "tumour_episode": pl.String, "tumour_number": pl.Int32, "source": pl.String,
    "from_report": pl.Boolean, "derived": pl.Boolean, "derivation": pl.String,
}  # fmt: skip


def facts_of(session: Session, patients: Patients | None, codes: Collection[str]) -> pl.DataFrame:
    """All of the patients' facts, or those under these terms."""
    under = f"concept IN (SELECT descendant FROM term_closure WHERE ancestor IN {listed(codes)})"
    return session.frame(
        f"""SELECT {", ".join(FACT)} FROM fact WHERE {among(patients)} AND {under if codes else True}
            ORDER BY patient_num, start_date, day, concept""",
        FACT,
    )


def reduce_facts(
    session: Session, patients: Patients | None, term: Term, how: str, cutoff: Cutoff | None
) -> tuple[pl.DataFrame, str | None]:
    """`patient_num` and the result, for those who have one; and its unit."""
    facts = facts_of(session, patients, [term.code])
    facts = _in_time(session, facts, cutoff) if cutoff else facts
    title = f"{term.name if term.code.startswith('FOLDER:') else term.code}_{how}"
    facts = facts.with_columns(
        number=((pl.col("number") + pl.col("number_high")) / 2).fill_null(pl.col("number"))
    )
    numeric = term.kind == "number" or facts["number"].count() > facts["value"].count()
    unit = usual_unit(facts) if numeric and how != "presence" else None
    if how == "presence":
        result = pl.lit(True)
    elif how in ("first", "last"):  # an event has no value, and gives its day or date
        when = "day" if facts["day"].count() else "start_date"
        value = measure(facts) if numeric else pl.col("value" if facts["value"].count() else when)
        facts = facts.with_columns(result=value).filter(
            pl.any_horizontal(pl.col("day", "start_date").is_not_null())
        )
        ordered = pl.col("result").sort_by("day", "start_date", "result").drop_nulls()
        result = ordered.first() if how == "first" else ordered.last()
        title += f"_{when}" if not numeric and not facts["value"].count() else ""
    elif numeric:
        facts, result = facts.with_columns(result=measure(facts)), getattr(pl.col("result"), how)()
    else:
        ranks = dict(
            session.rows(
                "SELECT code, rank FROM term WHERE variable = %s AND rank IS NOT NULL", [term.code]
            )
        )
        if how == "mean" or not ranks:
            raise InputError(
                f"{term.name} has no {how}: it is not a number{'' if ranks else ', and has no order'}."
            )
        ordered = pl.col("value").sort_by(pl.col("concept").replace_strict(ranks, default=None))
        result = ordered.first() if how == "min" else ordered.last()
    return facts.group_by("patient_num").agg(result.alias(title)), unit


def usual_unit(facts: pl.DataFrame) -> str | None:
    counted = facts.drop_nulls("number")["unit"].fill_null("").value_counts()
    return next(iter(counted.sort("count", "unit", descending=True)["unit"]), None)


def measure(facts: pl.DataFrame) -> pl.Expr:
    """Text if most values are, or else numbers in the commonest unit."""
    if facts["number"].count() < facts["value"].count():
        return pl.col("value")
    if (usual := usual_unit(facts)) is None:
        return pl.col("number")
    factors = {unit: units.factor(unit, usual) for unit in facts["unit"].fill_null("").unique()}
    return pl.col("number") * pl.col("unit").fill_null("").replace_strict(
        factors, default=None, return_dtype=pl.Float64
    )


def _in_time(session: Session, facts: pl.DataFrame, cutoff: Cutoff) -> pl.DataFrame:
    """The view gives a relative date only as a `day`, which is here laid on the star's axis again."""
    origins = session.frame(
        "SELECT patient_num, index_date FROM patient_dimension WHERE date_kind = 'R'",
        {"patient_num": pl.Int32, "origin": MOMENT},
    )
    relative = pl.col("origin") + pl.duration(days="day")
    kind = pl.when(pl.col("start_date").is_not_null()).then(pl.lit("C"))
    kind = kind.when(relative.is_not_null()).then(pl.lit("R")).otherwise(pl.lit("U"))  # type: ignore[assignment]
    placed = facts.join(origins, "patient_num", "left").with_columns(
        date_kind=kind.cast(DATE_KIND), start_date=pl.coalesce("start_date", relative)
    )
    return cutoff.keep(placed)
