"""A file as a typed frame, for analysis with no warehouse."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from etl.config.source import Dialect
from etl.draft.identifiers import NAMED_LIKE_ONE, words
from etl.draft.orders import ordered
from etl.draft.sheet import Column, Sheet, read_sheet
from etl.mapping.cells import each
from etl.mapping.numbers import parse_numbers
from etl.reading.dates import parse_iso
from etl.reading.header import plain
from etl.reading.table import check_readable
from warehouse import units
from warehouse.errors import InputError, suggestion
from warehouse.ontology.terms import fold

# An item of a list of codes.
CODE = r"[^\s;|,](?:[^;|,]*[^\s;|,])?"
# Numbers that are only the codes of categories seldom have more values.
MOST_CODES = 20

log = logging.getLogger("oncochart")


def read_whole(path: Path, dialect: Dialect) -> Sheet:
    """A sheet all of whose rows can be read."""
    sheet = read_sheet(path, dialect)
    check_readable(sheet.raw, path)
    return sheet


@dataclass(frozen=True)
class Frame:
    sheet: Sheet
    table: pl.DataFrame
    # The column that each wanted name means, whatever its case.
    names: dict[str, str]
    skipped: list[str]
    # Of the numbers whose cells state one.
    units: dict[str, str]

    def as_written(self) -> pl.DataFrame:
        """Every column: plain numbers as numbers, and all else as it stands."""
        columns = []
        for name, column in self.sheet.columns.items():
            texts, cells = column.texts, self.sheet.cells(name)
            whole = texts.cast(pl.Int64, strict=False)
            numbers = (
                whole if whole.count() == texts.count() else texts.cast(pl.Float64, strict=False)
            )
            plain_numbers = column.kind == "number" and numbers.count() == texts.count()
            keeps_digits = not texts.str.contains(r"^0\d|^\d{16}").any()
            columns.append((numbers if plain_numbers and keeps_digits else cells).alias(name))
        return pl.DataFrame(columns)


def read_frame(
    path: Path,
    dialect: Dialect,
    wanted: Collection[str],
    lists: Collection[str] = (),
    others: bool = True,
) -> Frame:
    """The `wanted` columns, of which `lists` hold codes, and the rest that are usable. Unless
    `others` are needed, one of those with a bad cell is left out, and is no error."""
    sheet = read_whole(path, dialect)
    spellings = {plain(name): name for name in sheet.columns}
    for name in wanted:
        if plain(name) not in spellings:
            raise InputError(f"{path} has no column '{name}'.{suggestion(name, sheet.columns)}")
    names = {name: name if name in sheet.columns else spellings[plain(name)] for name in wanted}
    columns, skipped = [], []
    found_units: dict[str, str] = {}
    for column in sheet.columns.values():
        named, column = column.name in names.values(), _reconsidered(column)
        if re.fullmatch(r"\^.*\$", column.name):
            raise InputError(f"{path}: a column's name cannot start with ^ and end with $.")
        if column.name in map(names.get, lists):
            values = sheet.cells(column.name).str.extract_all(CODE)
        elif not named and _is_unusable(column):
            skipped.append(column.name)
            continue
        elif column.kind == "number" and not column.listing:
            values, unit, faults = _numbers(column)
            if faults.count() and not (named or others):
                continue
            for line, fault in (
                pl.DataFrame([sheet.raw["line"], faults]).drop_nulls().head(1).rows()
            ):
                raise InputError(f"{path}, row {line}, column '{column.name}': {fault}.")
            found_units |= {column.name: unit} if unit else {}
        elif column.kind == "number":
            log.info("Of each list in %s, the highest is taken.", column.name)
            items = column.texts.str.split(",").list.eval(pl.element().str.strip_chars())
            values = items.cast(pl.List(pl.Float64), strict=False).list.max()
        elif column.kind == "date":
            values = parse_iso(column.texts)
        else:
            values = ordered(
                column.texts.alias(column.name), otherwise=_spelled_alike(column.texts)
            )
            words_among_numbers = column.texts.count() - _plain_numbers(column).count()
            if (
                values.dtype == pl.String
                and 0 < words_among_numbers < column.texts.count() / 3
                and (named or others)
            ):
                log.info(
                    "%s is taken as categories, since %s of its cells are not numbers. If those mean "
                    "no value, name their text with --missing.", column.name, words_among_numbers,
                )  # fmt: skip
        columns.append(values.alias(column.name))
    return Frame(sheet, pl.DataFrame(columns), names, skipped, found_units)


def _reconsidered(column: Column) -> Column:
    """Many different numbers are measurements, however often a word among them is repeated."""
    if column.kind != "text" or column.listing:
        return column
    numbers = _plain_numbers(column)
    measured = numbers.n_unique() > MOST_CODES and numbers.count() >= 0.6 * column.texts.count()
    return replace(column, kind="number") if measured else column


def _plain_numbers(column: Column) -> pl.Series:
    numbers = column.texts.cast(pl.Float64, strict=False)
    return numbers.filter(numbers.is_finite())


def _spelled_alike(texts: pl.Series) -> pl.Series:
    """Each value in its commonest letter case."""
    usual: dict[str, str] = {}
    for text, _ in (
        texts.rename("text")
        .drop_nulls()
        .value_counts()
        .sort("count", "text", descending=[True, False])
        .rows()
    ):
        usual.setdefault(fold(text), text)
    return each(texts, lambda text: usual[fold(text)])


def _is_unusable(column: Column) -> bool:
    texts = column.items()
    distinct = texts.n_unique() > len(texts) / 2
    measured = column.kind == "number" and texts.str.contains(r"\.\d*[1-9]").any()
    named_as_id = distinct and not measured and NAMED_LIKE_ONE.search(words(column.name))
    return bool(
        column.kind in ("empty", "date")
        or column.listing
        or named_as_id
        or (column.kind == "text" and distinct)
    )


def _numbers(column: Column) -> tuple[pl.Series, str | None, pl.Series]:
    """The numbers, their unit, and what is wrong with each cell."""
    parsed = parse_numbers(column.texts)
    stated = parsed["unit"].drop_nulls().unique().sort().to_list()
    factors = {unit: units.factor(unit, stated[0]) for unit in stated}
    scale = (
        parsed["unit"].replace_strict(factors, default=1.0, return_dtype=pl.Float64)
        if stated
        else 1.0
    )
    numbers = ((parsed["number"] + parsed["high"]) / 2).fill_null(parsed["number"]) * scale
    bare = parsed["unit"].is_null() & (numbers != 0) & (stated not in ([], ["%"]))
    faults = pl.select(
        fault=pl.when(numbers.is_null() & column.texts.is_not_null())
        .then(
            pl.lit(
                "not a number, as the rest of the column is. Correct it, or name its text with --missing"
            )
        )
        .when(bare)
        .then(pl.lit("no unit, where other cells have one. Give all a unit, or none"))
    )
    return numbers, next(iter(stated), None), faults.to_series()
