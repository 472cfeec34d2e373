"""Reads a source's inputs, and gives each row its patient."""

from collections.abc import Iterator

import polars as pl

from etl.config.fields import Field
from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.registry import NOBODY
from etl.load.shelf import Shelf
from etl.mapping import words
from etl.mapping.cells import LONGEST_ID, as_id, each, field_text
from etl.reading.header import EmptyTableError, Request
from etl.reading.inputs import Input
from etl.reading.spelling import Spelling
from etl.reading.table import Table, cell
from warehouse.ontology.terms import fold


class Arrivals:
    """Rows have their cells, `record_num`, `patient_num`, `file_num`, `line` and `deleted`."""

    def __init__(self, run: Run, feed: Feed) -> None:
        self.run, self.feed = run, feed
        self.shelf = Shelf(run.scratch)
        # By file number, in the order that the files were read.
        self.spellings: dict[int, Spelling] = {}

    def read(self, one: Input, file_num: int) -> None:
        source = self.feed.source
        request = Request(source, source.columns, source.optional, long_text=[source.report_column])
        try:
            table = one.read(request)
        except EmptyTableError:
            if self.feed.is_snapshot:
                self.run.stop_unless_allowed(self.feed.name, f"has an empty file, {one.name}")
            return
        spelling = self.spellings[file_num] = self._spelling(table)
        for chunk in table.chunks:
            spelling.observe(self.add(chunk, pl.lit(file_num, pl.Int32)))
        spelling.settle()

    def add(self, chunk: pl.DataFrame, file_num: pl.Expr | pl.Series) -> pl.DataFrame:
        """Returns the rows that could be read."""
        rows = self._identified(self._laid_out(chunk).with_columns(file_num=file_num))
        if rows["fault"].is_not_null().any():
            self.reject(rows.drop_nulls("fault"))
            rows = rows.filter(pl.col("fault").is_null())
        self.shelf.add(rows.drop("fault", "column_name"))
        return rows

    def batches(self, last_time: bool = False) -> Iterator[pl.DataFrame]:
        for batch in self.shelf.drain() if last_time else self.shelf:
            if any(spelling.irregular for spelling in self.spellings.values()):
                parts = batch.partition_by("file_num")
                batch = pl.concat(
                    self.spellings[part["file_num"][0]].respell(part) for part in parts
                )
            yield batch

    def reject(self, rows: pl.DataFrame) -> None:
        """Rows that cannot be stored, each with its `fault` and perhaps its `column_name`."""
        self.feed.tally.rejected += len(rows)
        problems = rows.select(
            "file_num",
            "line",
            pl.col("^column_name$"),
            reason="fault",
            sourcesystem_cd=pl.lit(self.feed.name),
        )
        self.run.session.copy("identity.row_problem", problems)

    def _spelling(self, table: Table) -> Spelling:
        source, columns = self.feed.source, self.feed.columns
        birth = source.patients.birth_date if source.patients else None
        return Spelling(
            table.origin,
            source,
            table.separator,
            {cell(columns.index(name)): name for name in sorted(source.date_columns)},
            {cell(columns.index(name)): name for name in sorted(source.number_columns)},
            [cell(columns.index(birth.column))] if birth and birth.column else [],
        )

    def _laid_out(self, chunk: pl.DataFrame) -> pl.DataFrame:
        mapped = self.feed.source.columns
        cells = (
            (pl.col(cell(mapped.index(name))) if name in mapped else pl.lit(None, pl.String)).alias(
                cell(i)
            )
            for i, name in enumerate(self.feed.columns)
        )
        return chunk.select("line", "fault", *cells, column_name=pl.lit(None, pl.String))

    def _identified(self, rows: pl.DataFrame) -> pl.DataFrame:
        source, columns = self.feed.source, self.feed.columns
        rows = rows.with_columns(deleted=False)
        if source.deleted:
            texts = field_text(rows, columns, source.deleted)
            deleted = each(texts, lambda text: words.DELETED.get(fold(text)))
            strange = deleted.is_null() & texts.is_not_null()
            rows = _fault(rows, strange, source.deleted, "not yes or no; give the field a `map`")
            rows = rows.with_columns(deleted=(deleted == "yes").fill_null(False))
        if source.key:
            keyless = pl.all_horizontal(
                pl.col(cell(columns.index(name))).is_null() for name in source.key
            )
            rows = _fault(
                rows,
                rows.select(keyless).to_series(),
                Field(column=source.key[0]),
                "the key is empty",
            )
        if not source.patient:
            nobody = pl.lit(NOBODY, pl.Int32)
            return rows.with_columns(record_num=nobody, patient_num=nobody)
        ids = as_id(field_text(rows, columns, source.patient))
        # A deletion is found by its key, and need not say whose row it was.
        rows = _fault(rows, ids.is_null() & ~rows["deleted"], source.patient, "no record number")
        rows = _fault(
            rows, ids.str.len_bytes() > LONGEST_ID, source.patient, "the record number is too long"
        )
        if rows["fault"].is_not_null().any():
            ids = pl.select(pl.when(rows["fault"].is_null()).then(ids)).to_series()
        issuers = self.feed.issuers(rows, source.issuer)
        numbers = self.run.registry.identify(issuers, ids, self.feed.recipe.keep_dates)
        return rows.hstack(numbers.fill_null(NOBODY))


def _fault(rows: pl.DataFrame, which: pl.Series, field: Field, reason: str) -> pl.DataFrame:
    if not which.any():
        return rows
    first = pl.lit(which) & pl.col("fault").is_null()
    return rows.with_columns(
        fault=pl.when(first).then(pl.lit(reason)).otherwise("fault"),
        column_name=pl.when(first).then(pl.lit(field.column)).otherwise("column_name"),
    )
