"""Tables of one row a patient and one column a variable, for retrieval and analysis."""

from collections.abc import Collection, Iterable, Sequence

import polars as pl

from warehouse import units
from warehouse.cohort.conditions import ATTRIBUTES
from warehouse.ontology import search, store
from warehouse.ontology.terms import Term, qualified_code
from warehouse.session import Session

# Columns of the `patient` view that can be used like variables.
PERSONAL = ("age", "sex")
EVERY_ROLE = ("baseline", "treatment", "outcome", "diagnosis")
VALUES = {
    "patient_num": pl.Int32,
    "variable": pl.String,
    "concept": pl.String,
    "value": pl.String,
    "number": pl.Float64,
    "unit": pl.String,
}
MOST_BY_DEFAULT = 60
# A variable is left out by default if it is known for a smaller share of the patients than this.
LEAST_KNOWN = 0.02


def among(patients: Iterable[int] | None) -> str:
    """The SQL condition for these patients, or with None for all."""
    return (
        "true" if patients is None else f"patient_num = ANY ('{{{','.join(map(str, patients))}}}')"
    )


def resolve(session: Session, names: Sequence[str]) -> list[str]:
    return [
        name.lower() if name.lower() in PERSONAL else search.find(session, name).code
        for name in names
    ]


def default_variables(session: Session, roles: Collection[str]) -> list[str]:
    """The best recorded variables that have one of these roles. An event counts as a variable
    only if the sources also say when it did not happen."""
    codes = session.column(
        """SELECT v.code FROM (
               SELECT concept_cd, bool_or(valtype_cd IN ('N', 'T')) AS valued, count(*)
               FROM observation_fact GROUP BY 1) f
           JOIN term t ON t.code = f.concept_cd
           JOIN term v ON v.code = coalesce(t.variable, t.about, t.code)
           WHERE v.role = ANY (%s) AND (valued OR t.assertion = 'negated' AND v.kind = 'event')
           GROUP BY v.code HAVING sum(count) >= %s * (SELECT count(*) FROM patient_dimension)
           ORDER BY sum(count) DESC, v.code LIMIT %s""",
        [list(roles), LEAST_KNOWN, MOST_BY_DEFAULT],
    )
    return [*PERSONAL, *codes]


def patient_table(
    session: Session,
    codes: Sequence[str],
    patients: Iterable[int] | None = None,
    whole_values: bool = True,
) -> pl.DataFrame:
    """Numbers are floats, ordered categories Enums, other categories text, and events Boolean.

    With `whole_values`, subdivisions count as their whole: "II" is neither above nor below "IIA".
    """
    wanted = among(patients)
    table = session.frame(
        f"""SELECT patient_num, {ATTRIBUTES["age"]}, nullif(sex_cd, '') FROM patient_dimension
            WHERE {wanted} ORDER BY 1""",
        {"patient_num": pl.Int32, "age": pl.Float64, "sex": pl.String},
    )
    terms = store.fetch(session, codes)
    values = session.frame(
        f"SELECT {', '.join(VALUES)} FROM patient_value WHERE variable = ANY (%s) AND {wanted}",
        VALUES,
        [list(terms)],
    ).partition_by("variable", as_dict=True)
    for code, term in terms.items():
        own = values.get((code,))
        if own is None and term.kind in ("number", "category"):
            table = table.with_columns(pl.lit(None, pl.Float64).alias(code))
        elif own is None:
            table = table.with_columns(_presence(session, code).alias(code))
        else:
            whole = term.kind == "category" and whole_values
            column = _category(session, term) if whole else measure(own)
            table = table.join(
                own.select("patient_num", column.alias(code)),
                "patient_num",
                "left",
                maintain_order="left",
            )
    return table.select("patient_num", *dict.fromkeys(codes))


def diagnoses(session: Session) -> pl.DataFrame:
    """Each patient's `asserted` and `negated` diagnoses, as lists of codes."""
    pairs = session.frame(
        """SELECT DISTINCT patient_num, coalesce(about, code), assertion = 'asserted'
           FROM observation_fact JOIN term ON code = concept_cd
           WHERE role = 'diagnosis' AND assertion IN ('asserted', 'negated')""",
        {"patient_num": pl.Int32, "code": pl.String, "has": pl.Boolean},
    )
    # What was ruled out once and found later is a diagnosis.
    pairs = pairs.group_by("patient_num", "code").agg(pl.col("has").any()).sort("code")
    code = pl.col("code")
    return pairs.group_by("patient_num").agg(
        asserted=code.filter("has"), negated=code.filter(~pl.col("has"))
    )


def hierarchy(session: Session) -> pl.DataFrame:
    return session.frame(
        "SELECT child, parent FROM term_edge JOIN term ON code = child WHERE role = 'diagnosis' ORDER BY 1, 2",
        {"child": pl.String, "parent": pl.String},
    )


def _category(session: Session, term: Term) -> pl.Expr:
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


def measure(own: pl.DataFrame) -> pl.Expr:
    """Text if most values are, or else numbers in the commonest unit."""
    if own["number"].count() < own["value"].count():
        return pl.col("value")
    if not own["number"].count():
        return pl.col("number")
    counted = (
        own.drop_nulls("number")["unit"]
        .fill_null("")
        .value_counts()
        .sort("count", "unit", descending=True)
    )
    factors = {unit: units.factor(unit, counted["unit"][0]) for unit in counted["unit"]}
    return pl.col("number") * pl.col("unit").fill_null("").replace_strict(
        factors, default=None, return_dtype=pl.Float64
    )


def _presence(session: Session, code: str) -> pl.Expr:
    """True where recorded. False where denied or, if no source ever denies it, not recorded."""
    query = """SELECT DISTINCT patient_num FROM observation_fact
               JOIN term_closure ON descendant = concept_cd WHERE ancestor = %s"""
    has, denied = (
        session.frame(query, {"patient_num": pl.Int32}, [one])["patient_num"]
        for one in (code, qualified_code(code, "negated"))
    )
    patient = pl.col("patient_num")
    return (
        pl.when(patient.is_in(has.implode()))
        .then(True)
        .when(patient.is_in(denied.implode()) | denied.is_empty())
        .then(False)
    )
