"""Which columns a table has: those that a user names, or the best recorded ones."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from warehouse.ontology import search
from warehouse.session import Session

# Columns of the `patient` view that can be used like variables.
PERSONAL = ("age", "sex")
EVERY_ROLE = ("baseline", "treatment", "outcome", "diagnosis")
REDUCTIONS = ("first", "last", "min", "max", "mean", "presence")
MOST_BY_DEFAULT = 60
# A variable is left out by default if it is known for a smaller share of the patients than this.
LEAST_KNOWN = 0.02

# Whether the facts of the term `t` have values. Its kind tells, or else its first few facts do.
VALUED = """CASE WHEN t.kind IN ('any', 'text') THEN EXISTS (
    SELECT FROM (SELECT valtype_cd FROM observation_fact
                 WHERE concept_cd = t.code AND modifier_cd = '@' LIMIT 200) few
    WHERE valtype_cd IN ('N', 'T')) ELSE t.kind IN ('number', 'category', 'value') END"""


class Wanted(NamedTuple):
    """A variable, and one of REDUCTIONS if its own rule is not to choose among several values."""

    code: str
    reduction: str | None = None

    @property
    def title(self) -> str:
        return f"{self.code}_{self.reduction}" if self.reduction else self.code


def among(patients: Iterable[int] | None) -> str:
    """The SQL condition for these patients, or with None for all."""
    return (
        "true" if patients is None else f"patient_num = ANY ('{{{','.join(map(str, patients))}}}')"
    )


def resolve(session: Session, names: Sequence[str]) -> list[Wanted]:
    """Each name is a variable's, perhaps after a reduction: "max PSA"."""
    return [_resolve(session, name) for name in ([names] if isinstance(names, str) else names)]


def default_variables(session: Session, roles: Collection[str]) -> list[Wanted]:
    """The best recorded variables that have one of these roles. An event counts as a variable
    only if the sources also say when it did not happen."""
    codes = session.column(
        f"""SELECT v.code FROM concept_patients f
            JOIN term t ON t.code = f.concept_cd
            JOIN term v ON v.code = coalesce(t.variable, t.about, t.code)
            WHERE v.role = ANY (%s)
            GROUP BY v.code
            HAVING sum(length(patients) / 4) >= %s * (SELECT count(*) FROM patient_dimension)
               AND bool_or(t.assertion = 'negated' AND v.kind = 'event' OR {VALUED})
            ORDER BY sum(length(patients)) DESC, v.code LIMIT %s""",
        [list(roles), LEAST_KNOWN, MOST_BY_DEFAULT],
    )
    return [Wanted(code) for code in (*PERSONAL, *codes)]


def _resolve(session: Session, name: str) -> Wanted:
    if name.strip().lower() in PERSONAL:
        return Wanted(name.strip().lower())
    word, _, rest = name.strip().partition(" ")
    if word.lower() in REDUCTIONS and rest and not search.matches(session, name):
        return Wanted(search.find(session, rest.strip().strip('"')).code, word.lower())
    return Wanted(search.find(session, name).code)
