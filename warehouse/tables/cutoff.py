"""The moment as of which each patient is described. Later facts are left out."""

import re

import polars as pl

from warehouse.errors import InputError
from warehouse.ontology import search
from warehouse.session import Session
from warehouse.spans import days_in

# Long enough for a cancer's work-up and first surgery. What comes later is follow-up.
USUAL = "180 days after index"
EVER = "ever"
MOMENT = pl.Datetime("us")
DATE_KIND = pl.Enum(["C", "R", "U"])
SHIFTED = re.compile(r"(?:(\d{1,4}) *(day|week|month|year)s? +(after|before) +)?(.+)", re.I | re.S)

INDEX = "SELECT patient_num, date_kind, index_date FROM patient_dimension"
FIRST_EVENT = """
SELECT DISTINCT ON (patient_num) patient_num, date_kind, start_date
FROM observation_fact JOIN term_closure ON descendant = concept_cd
WHERE ancestor = %(event)s AND date_kind <> 'U' ORDER BY patient_num, date_kind, start_date"""


class Cutoff:
    """With no `as_of`, it is USUAL, and spares whatever cannot be placed before or after it.

    One that the user names is strict: it has only the patients who had its event, and takes only
    the facts that are known to be no later. `undated` counts the others.
    """

    def __init__(self, session: Session, as_of: str | None) -> None:
        self.strict, self.undated = as_of is not None, 0
        found = SHIFTED.fullmatch((USUAL if as_of is None else as_of).strip())
        if not found:
            raise InputError(f"Name an event to be as of, such as 'surgery' or '{USUAL}'.")
        amount, unit, direction, event = found.groups()
        is_index = event.lower() == "index"
        sign, pick = (-1, min) if (direction or "").lower() == "before" else (1, max)
        self.moments = session.frame(
            f"""SELECT patient_num, date_kind, (moment::date + %(days)s + 1)::timestamp
                FROM ({INDEX if is_index else FIRST_EVENT}) event (patient_num, date_kind, moment)
                WHERE moment IS NOT NULL ORDER BY 1""",
            {"patient_num": pl.Int32, "own_kind": DATE_KIND, "until": MOMENT},
            {
                "days": sign * days_in(int(amount or 0), (unit or "day").lower(), pick),
                "event": None if is_index else search.find(session, event.strip('"')).code,
            },
        ).rechunk()
        if self.strict and self.moments.is_empty():
            raise InputError(f"No patient has a date for '{event}', so nothing is known as of it.")

    def keep(self, facts: pl.DataFrame, exempt: pl.Expr | bool = False) -> pl.DataFrame:
        """`facts` has `patient_num`, `date_kind` and `start_date`. It gains `dated`."""
        if self.moments.is_empty():
            return facts.with_columns(dated=False)
        # Not a join, which would hash every patient again for each batch.
        numbers = self.moments["patient_num"].to_numpy()
        places = numbers.searchsorted(facts["patient_num"].to_numpy())
        own = self.moments[places.clip(max=len(numbers) - 1)]
        found = own["patient_num"].eq_missing(facts["patient_num"])
        facts = facts.with_columns(
            own["until"],
            dated=found & own["own_kind"].eq_missing(facts["date_kind"]),
            exempt=exempt,
        )
        if self.strict:
            facts = facts.filter(found)
            self.undated += len(facts.filter(~pl.col("dated"), ~pl.col("exempt")))
        in_time = pl.when("dated").then(pl.col("start_date") < pl.col("until"))
        kept = facts.filter(pl.col("exempt") | in_time.otherwise(not self.strict))
        return kept.drop("until", "exempt")


def cutoff_for(session: Session, as_of: str | None) -> Cutoff | None:
    return None if (as_of or "").strip().lower() == EVER else Cutoff(session, as_of)
