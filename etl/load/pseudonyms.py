"""Random, lasting numbers for the ids of visits and specimens."""

import numpy as np
import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.numbers import fresh_numbers
from warehouse.bulk import Bulk

MAPPED = {"patient_num": pl.Int32, "id": pl.String, "number": pl.Int32}


class Pseudonyms:
    """An id is its patient's own: two patients' visit 1 are two visits.

    It gets its number when it is first mentioned, so a fact may come before its visit.
    """

    table: str
    id_column: str
    number_column: str

    def __init__(self, run: Run, bulk: Bulk) -> None:
        self.run, self.bulk = run, bulk
        self._first = bulk.was_empty(self.table)
        self._drawn = np.empty(0, np.int32)

    def numbers(self, mentions: list[pl.DataFrame]) -> pl.DataFrame:
        """`patient_num`, `id` and `number`, for frames of `patient_num`, `record_num` and `id`.

        All of a patient's mentions in a run come in one call.
        """
        wanted = pl.concat(mentions).drop_nulls("id").unique(["patient_num", "id"])
        known = pl.DataFrame(schema=MAPPED)
        if len(wanted) and not self._first:
            known = self.bulk.session.frame(
                f"""SELECT patient_num, {self.id_column}, min({self.number_column})
                    FROM {self.table} WHERE patient_num = ANY (%s::int[]) GROUP BY 1, 2""",
                MAPPED,
                [ledger.array(wanted["patient_num"].unique())],
            )
        new = wanted.join(known, ["patient_num", "id"], how="anti")
        new = new.with_columns(number=fresh_numbers(len(new), self._taken))
        self._drawn = np.sort(
            np.concatenate([self._drawn, np.sort(new["number"].to_numpy())]), kind="stable"
        )
        stored = self._complete(new).sort("patient_num", "number")
        self.bulk.copy(
            self.table, stored.rename({"id": self.id_column, "number": self.number_column})
        )
        return pl.concat([known, new.select(list(MAPPED))])

    def _complete(self, new: pl.DataFrame) -> pl.DataFrame:
        return new

    def _taken(self, candidates: pl.Series) -> pl.Series:
        if not self._first:
            used = self.bulk.session.column(
                f"SELECT {self.number_column} FROM {self.table} WHERE {self.number_column} = ANY (%s::int[])",
                [ledger.array(candidates)],
            )
            return candidates.is_in(used)
        # The table's indexes may be off, and it holds only what this run drew.
        wanted = candidates.to_numpy()
        return pl.Series(
            np.searchsorted(self._drawn, wanted) < np.searchsorted(self._drawn, wanted, "right")
        )


class Barcodes(Pseudonyms):
    table, id_column, number_column = (
        "identity.specimen_mapping",
        "original_barcode",
        "specimen_num",
    )


class Encounters(Pseudonyms):
    table, id_column, number_column = "identity.encounter_mapping", "encounter_ide", "encounter_num"

    def _complete(self, new: pl.DataFrame) -> pl.DataFrame:
        ids = self.run.registry.records.select("record_num", "patient_ide", "patient_ide_source")
        return new.join(ids, "record_num").with_columns(encounter_ide_source="patient_ide_source")
