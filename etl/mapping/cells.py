"""Reads the fields of a batch of rows, and keeps account of the cells that are wrong."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property

import polars as pl

from etl.config.fields import DateField, Field, ListedField
from etl.config.source import Dialect
from etl.mapping import words
from etl.mapping.numbers import LIMIT, parse_numbers
from etl.reading import dates
from etl.reading.spelling import by_distinct
from etl.reading.table import cell
from warehouse.ontology.terms import fold

# Day 0 of patients who have offsets and no calendar. It is never shifted.
DAY_ZERO = datetime(1900, 1, 1)
LONGEST_OFFSET = 45_000
DAYS_IN = {"days": 1, "months": 365.25 / 12, "years": 365.25}
LONGEST_ID = 200
# A date further ahead is a slip, and would pass for years of survival.
FURTHEST_AHEAD = timedelta(days=366)
PLACE = ("patient_num", "record_num", "row_num", "file_num", "line")


def field_text(frame: pl.DataFrame, columns: Sequence[str], field: Field) -> pl.Series:
    """The field's text, after its `pattern`, `upper` and `map`."""
    if field.column is None:
        return pl.repeat(field.constant or None, len(frame), dtype=pl.String, eager=True)
    texts = frame[cell(columns.index(field.column))]
    if field.pattern:
        texts = texts.str.extract(field.pattern).str.strip_chars().replace("", None)
    if field.upper:
        texts = texts.str.to_uppercase()
    if field.map:
        known = {fold(spelling): meaning for spelling, meaning in field.map.items()}
        texts = each(texts, lambda text: known.get(fold(text), known.get("*", text)) or None)
    return texts


def as_id(texts: pl.Series) -> pl.Series:
    """Leading zeros stay. The ".0" that a spreadsheet adds to a whole number goes."""
    return texts.str.replace(r"^(\d+)\.0$", "$1") if texts.str.ends_with(".0").any() else texts


def each(texts: pl.Series, convert: Callable[[str], str | None]) -> pl.Series:
    return by_distinct(texts, lambda distinct: pl.Series(map(convert, distinct), dtype=pl.String))


def is_marker(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().is_in(words.MISSING)


class Cells:
    """One part of the rows being read. A wrong cell spoils its row for this part alone.

    The frame has the cells, the columns of PLACE, and each patient's `shift_days` and
    `index_date`.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        columns: Sequence[str],
        dialect: Dialect,
        problems: list[pl.DataFrame],
    ) -> None:
        self.frame, self.columns, self.dialect, self.problems = frame, columns, dialect, problems
        self._spoiled: pl.Series | None = None

    def part(self, frame: pl.DataFrame | None = None) -> "Cells":
        """A fresh start on these rows, or on some of them."""
        rows = self.frame if frame is None else frame
        return Cells(rows, self.columns, self.dialect, self.problems)

    def only(self, columns: Iterable[str]) -> "Cells":
        """Without the other cells. Each step on a frame costs time for every column that it has."""
        wanted = dict.fromkeys(cell(self.columns.index(name)) for name in columns)
        return self.part(pl.DataFrame([self.frame[name] for name in (*wanted, *self._context)]))

    @cached_property
    def _context(self) -> list[str]:
        cells = set(map(cell, range(len(self.columns))))
        return [name for name in self.frame.columns if name not in cells]

    def where(self, wanted: Mapping[str, list[str]]) -> "Cells":
        frame = self.frame
        for column, values in wanted.items():
            texts = each(frame[cell(self.columns.index(column))].fill_null(""), fold)
            frame = frame.filter(texts.is_in([fold(value) for value in values]))
        return self.part(frame)

    def result(self, **columns: pl.Series | pl.Expr) -> pl.DataFrame:
        """The rows that no cell spoiled, with these columns."""
        frame = self.frame.select("patient_num", "record_num", "row_num", **columns)
        return frame if self._spoiled is None else frame.filter(~self._spoiled)

    def reject(self, wrong: pl.Series, field: Field | None, reason: str) -> None:
        if wrong.any():
            wrong = wrong.fill_null(False)
            self._note(wrong, field, reason=pl.lit(reason))
            self._spoiled = wrong if self._spoiled is None else self._spoiled | wrong

    def unknown(self, which: pl.Series, field: Field | None, texts: pl.Series) -> None:
        """List values that no map knows. The rest of their rows load."""
        if which.any():
            self._note(which, field, value=pl.lit(texts.filter(which).str.head(255)))

    def nulls(self, kind: type[pl.DataType] | pl.DataType = pl.String) -> pl.Series:
        return pl.repeat(None, len(self.frame), dtype=kind, eager=True)

    def text(self, field: Field | None, longest: int | None = None) -> pl.Series:
        if field is None:
            return self.nulls()
        texts = field_text(self.frame, self.columns, field)
        if longest:
            self.reject(texts.str.len_chars() > longest, field, f"longer than {longest} characters")
        return texts

    def id(self, field: Field | None) -> pl.Series:
        return as_id(self.text(field, LONGEST_ID))

    def choice(self, field: Field | None, known: words.Words, strict: bool = False) -> pl.Series:
        """What the text means. Other text is listed as unknown or, if `strict`, rejected."""
        if field is None:
            return self.nulls()
        texts = self.text(field)
        meanings = each(texts, lambda text: known.get(fold(text)))
        if meanings.null_count() > texts.null_count():
            strange = meanings.is_null() & ~is_marker(texts)
            self.unknown(strange, field, texts)
            if strict:
                expected = ", ".join(dict.fromkeys(known.values()))
                self.reject(strange, field, f"not one of {expected}; give the field a `map`")
        return meanings

    def listed(self, field: ListedField | None) -> pl.Series:
        return self.choice(
            field, {fold(value): value for value in field.allowed()} if field else {}
        )

    def number(self, field: Field | None, least: float = -LIMIT, most: float = LIMIT) -> pl.Series:
        if field is None:
            return self.nulls(pl.Float64)
        texts = self.text(field)
        parsed = parse_numbers(texts)
        exact = pl.when((pl.col("comparator") == "E") & pl.col("unit").is_null()).then("number")
        numbers = parsed.select(exact).to_series()
        if numbers.null_count() > texts.null_count():
            self.reject(numbers.is_null() & ~is_marker(texts), field, "not a plain number")
        within = (numbers >= least) & (numbers < most)
        self.reject(~within, field, "a number that is out of range")
        return pl.select(pl.when(within).then(numbers)).to_series()

    def true_date(self, field: DateField | None) -> pl.Series:
        """The calendar date as the source has it; null for an offset from the index date."""
        if field is None or (field.days and not field.after):
            return self.nulls(pl.Datetime("us"))
        if field.after:
            return _plus(self._calendar(Field(column=field.after)), self._days(field))
        return self._calendar(field)

    def date(
        self, field: DateField | None, may_be_planned: bool = False
    ) -> tuple[pl.Series, pl.Series]:
        """The date as researchers see it, and its `date_kind`."""
        if field is None:
            return self.nulls(pl.Datetime("us")), pl.repeat("U", len(self.frame), eager=True)
        shift = -self.frame["shift_days"]
        if field.days and not field.after:
            index = _plus(self.frame["index_date"], shift)
            moments = _plus(index.fill_null(DAY_ZERO), self._days(field))
            kind = pl.when(index.is_null()).then(pl.lit("R")).otherwise(pl.lit("C"))
        else:
            true = self.true_date(field)
            if not may_be_planned:  # Dates that came de-identified may have been moved forward.
                ahead = (true > datetime.now() + FURTHEST_AHEAD) & (shift != 0)
                self.reject(ahead, field, "a date more than a year from now")
            moments, kind = _plus(true, shift), pl.lit("C")
        kinds = pl.select(pl.when(moments.is_null()).then(pl.lit("U")).otherwise(kind))
        return moments, kinds.to_series()

    def _days(self, field: DateField) -> pl.Series:
        length = DAYS_IN[field.unit]
        count = self.number(
            Field(column=field.days), -LONGEST_OFFSET / length, LONGEST_OFFSET / length
        )
        return count.floor() if field.unit == "days" else (count * length).round()

    def _calendar(self, field: Field) -> pl.Series:
        def read(texts: pl.Series) -> pl.Series:
            if field.pattern or field.map or field.constant:  # the rest were respelled when read
                order, form = self.dialect.date_order, self.dialect.date_format
                texts = dates.to_iso(texts, order, form).fill_null(texts)
            moment = dates.parse_iso(texts).dt.truncate("1s")
            absent = is_marker(texts) | texts.str.contains(dates.PLACEHOLDERS) | (texts == "-")
            sound = ~absent & moment.dt.year().is_between(dates.FIRST_YEAR, dates.LAST_YEAR)
            moment = pl.select(pl.when(sound).then(moment)).to_series()
            return pl.DataFrame({"moment": moment, "wrong": moment.is_null() & ~absent}).to_struct()

        parsed = by_distinct(self.text(field), read).struct.unnest()
        self.reject(parsed["wrong"], field, "not a whole, possible date (see `date_format`)")
        return parsed["moment"]

    def _note(self, which: pl.Series, field: Field | None, **what: pl.Expr) -> None:
        column = pl.lit(next(iter(field.columns()), None) if field else None, pl.String)
        self.problems.append(self.frame.filter(which).select(*PLACE, column_name=column, **what))


def _plus(moments: pl.Series, days: pl.Series) -> pl.Series:
    return moments + (days.cast(pl.Int64) * 86_400_000_000).cast(pl.Duration("us"))
