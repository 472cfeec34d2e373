"""Every record number that the sources have named, and where its patient stands."""

import polars as pl

from etl.load.numbers import LONGEST_SHIFT, fresh_numbers, secret_integers
from etl.load.tombstones import Tombstone, digest, stored_tombstones
from warehouse.bulk import Bulk
from warehouse.errors import InputError
from warehouse.session import Session

COLUMNS = {
    "record_num": pl.Int32,
    "patient_ide_source": pl.String,
    "patient_ide": pl.String,
    "shift_days": pl.Int16,
    "patient_num": pl.Int32,
    "consent": pl.String,
    "registered": pl.Boolean,
    "index_date": pl.Datetime("us"),
}
# If one of these changes for a record, its rows are worked out again.
STANDING = ["patient_num", "consent", "registered", "index_date"]
# Rows that are about no patient, such as a dictionary's, are filed under this number.
NOBODY = 0


def dates_disagree(authority: str, kept: bool) -> InputError:
    """One patient's dates cannot be part shifted and part not: intervals would be wrong, and the
    shift could be read off."""
    return InputError(
        f"The dates of the patients of '{authority}' are {'kept' if kept else 'shifted'} in this "
        "warehouse, and `keep_dates` must agree. For other patients, name another `authority`."
    )


class Registry:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.before = session.frame(
            f"SELECT {', '.join(COLUMNS)} FROM identity.patient_mapping WHERE record_num IS NOT NULL",
            COLUMNS,
        )
        self.records = self.before
        self._imported = session.frame(IMPORTED, {"patient_num": pl.Int32})["patient_num"]
        self._tombstones = stored_tombstones(session)
        # Records that have a tombstone are numbered for this run alone, and never saved.
        self.refused: dict[int, Tombstone] = {}

    def identify(
        self, authority: str | pl.Series, ids: pl.Series, keep_dates: bool
    ) -> pl.DataFrame:
        """The `record_num` and `patient_num` of each id. Ids not met before get theirs now."""
        key = ["patient_ide_source", "patient_ide"]
        wanted = ids.alias("patient_ide").to_frame()
        if isinstance(authority, str):  # Joining on one column is much the faster.
            issuers, key = [authority], key[1:]
        else:
            issuers, wanted = (
                authority.unique().to_list(),
                wanted.with_columns(patient_ide_source=authority),
            )
        while True:
            known = self.records.filter(pl.col("patient_ide_source").is_in(issuers))
            for issuer in known.filter((pl.col("shift_days") == 0) != keep_dates)[
                "patient_ide_source"
            ].head(1):
                raise dates_disagree(issuer, not keep_dates)
            found = wanted.join(
                known.select(*key, "record_num", "patient_num"), key, "left", maintain_order="left"
            )
            new = found.filter(pl.col("record_num").is_null()).select(key).drop_nulls().unique()
            if new.is_empty():
                return found.drop(key)
            for issuer in issuers:
                own = new if len(key) == 1 else new.filter(patient_ide_source=issuer)
                if len(own):
                    self._add(issuer, own["patient_ide"], keep_dates)

    def update(self, by: str, standing: pl.DataFrame, **otherwise: pl.Expr) -> None:
        """Set columns from `standing`, and to `otherwise` for the records that it lacks."""
        joined = self.records.drop(otherwise).join(standing, by, "left")
        filled = (pl.col(name).fill_null(value) for name, value in otherwise.items())
        self.records = joined.with_columns(filled).select(list(COLUMNS))

    def standing(self, needs_consent: bool) -> pl.DataFrame:
        """For each record: its patient, the patient's shift, and whether a source's rows load."""
        shifts = self.records.select(patient_num="record_num", shift_days="shift_days")
        allowed = (pl.col("consent") == "given") | (not needs_consent)
        return (
            self.records.drop("shift_days")
            .join(shifts, "patient_num")
            .select(
                "record_num",
                "patient_num",
                "shift_days",
                "index_date",
                allowed=allowed,
                admitted=pl.col("registered") & allowed,
            )
        )

    def moved(self) -> pl.DataFrame:
        """Records that were known before this run, and whose standing has changed in it."""
        both = self.records.join(self.before, "record_num", suffix="_before")
        differs = (pl.col(name).ne_missing(pl.col(f"{name}_before")) for name in STANDING)
        return both.filter(pl.any_horizontal(differs))

    def new(self) -> pl.DataFrame:
        new = self.records.join(self.before, "record_num", how="anti")
        return new.filter(~pl.col("record_num").is_in(list(self.refused)))

    def follow_merges(self) -> None:
        """Visits, specimens and places in cohorts go with their record, and keep their numbers."""
        merged = self.moved().filter(pl.col("patient_num") != pl.col("patient_num_before"))
        if len(merged):
            self.session.stage(
                "merged", merged.select("record_num", "patient_num", "patient_num_before")
            )
            self.session.execute(FOLLOW_MERGES)

    def save(self, bulk: Bulk) -> None:
        moved = self.moved().select(list(COLUMNS))
        if len(moved):
            self.session.stage("moved", moved)
            self.session.execute(UPDATE_MOVED)
        new = self.new().sort("record_num").with_columns(patient_ide_status=pl.lit("A"))
        bulk.copy("identity.patient_mapping", new)

    def _add(self, authority: str, ids: pl.Series, keep_dates: bool) -> None:
        used = pl.concat([self.records["record_num"], self._imported]).implode()
        numbers = fresh_numbers(len(ids), lambda candidates: candidates.is_in(used))
        shifts = secret_integers(len(ids), 1, LONGEST_SHIFT) * int(not keep_dates)
        new = pl.DataFrame({"record_num": numbers, "patient_ide": ids}).with_columns(
            patient_ide_source=pl.lit(authority),
            shift_days=shifts.cast(pl.Int16),
            patient_num=numbers,
            consent=pl.lit("none"),
            registered=False,
            index_date=pl.lit(None, pl.Datetime("us")),
        )
        self.records = pl.concat([self.records, new.select(list(COLUMNS))])
        if self._tombstones:
            for number, record_id in zip(numbers, ids, strict=True):
                if tombstone := self._tombstones.get(digest(authority, record_id)):
                    self.refused[number] = tombstone


IMPORTED = "SELECT patient_num FROM patient_dimension WHERE (SELECT imported FROM warehouse_state)"
UPDATE_MOVED = """
UPDATE identity.patient_mapping p
SET patient_num = m.patient_num, consent = m.consent, registered = m.registered,
    index_date = m.index_date
FROM moved m WHERE p.record_num = m.record_num
"""

FOLLOW_MERGES = """
UPDATE identity.encounter_mapping e SET patient_num = m.patient_num FROM merged m
WHERE e.patient_num = m.patient_num_before AND e.record_num = m.record_num;
UPDATE identity.specimen_mapping s SET patient_num = m.patient_num FROM merged m
WHERE s.patient_num = m.patient_num_before AND s.record_num = m.record_num;
UPDATE qt_patient_set_collection s SET patient_num = m.patient_num FROM merged m
WHERE s.patient_num = m.record_num;
DELETE FROM qt_patient_set_collection s USING qt_patient_set_collection twin
WHERE twin.result_instance_id = s.result_instance_id AND twin.patient_num = s.patient_num
  AND twin.patient_set_coll_id < s.patient_set_coll_id
  AND s.patient_num IN (SELECT patient_num FROM merged);
SELECT recount_cohorts()
"""
