"""A file as a typed frame, for analysis with no warehouse."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from etl.config.source import Dialect
from etl.draft import meaning
from etl.draft.identifiers import NAMED_LIKE_ONE, words
from etl.draft.sheet import Column, Sheet, read_sheet
from etl.mapping.cells import each
from etl.mapping.numbers import parse_numbers
from etl.reading.header import plain
from warehouse import units
from warehouse.errors import InputError, suggestion
from warehouse.ontology.terms import fold
from warehouse.ontology.variables import built_in

# An item of a list of codes.
CODE = r"[^\s;|,](?:[^;|,]*[^\s;|,])?"


def read_whole(path: Path, dialect: Dialect) -> Sheet:
    """A sheet all of whose rows can be read."""
    sheet = read_sheet(path, dialect)
    for line, fault in sheet.raw.select("line", "fault").drop_nulls().head(1).rows():
        raise InputError(f"{path}, row {line}: {fault}.")
    return sheet


def read_frame(
    path: Path, dialect: Dialect, wanted: Collection[str], lists: Collection[str] = ()
) -> tuple[pl.DataFrame, dict[str, str], list[str]]:
    """The frame; the column that each `wanted` name means, whatever its case; and the columns that
    are left out. Those wanted never are, and those among them that are `lists` hold codes."""
    sheet = read_whole(path, dialect)
    spellings = {plain(name): name for name in sheet.columns}
    for name in wanted:
        if plain(name) not in spellings:
            raise InputError(f"{path} has no column '{name}'.{suggestion(name, sheet.columns)}")
    names = {name: name if name in sheet.columns else spellings[plain(name)] for name in wanted}
    columns, skipped = [], []
    for column in sheet.columns.values():
        if column.name in map(names.get, lists):
            columns.append(sheet.cells(column.name).str.extract_all(CODE).alias(column.name))
        elif column.name not in names.values() and _is_unusable(column):
            skipped.append(column.name)
        elif column.kind == "number" and not column.listing:
            columns.append(_numbers(column, sheet.raw["line"], path).alias(column.name))
        else:
            columns.append(_category(column).alias(column.name))
    return pl.DataFrame(columns), names, skipped


def _is_unusable(column: Column) -> bool:
    texts = column.items()
    distinct = texts.n_unique() > len(texts) / 2
    named_as_id = distinct and NAMED_LIKE_ONE.search(words(column.name))
    return bool(
        column.kind in ("empty", "date")
        or column.listing
        or named_as_id
        or (column.kind == "text" and distinct)
    )


def _numbers(column: Column, lines: pl.Series, path: Path) -> pl.Series:
    parsed = parse_numbers(column.texts)
    stated = parsed["unit"].drop_nulls().unique().sort().to_list()
    factors = {unit: units.factor(unit, stated[0]) for unit in stated}
    scale = (
        parsed["unit"].replace_strict(factors, default=1.0, return_dtype=pl.Float64)
        if stated
        else 1.0
    )
    numbers = ((parsed["number"] + parsed["high"]) / 2).fill_null(parsed["number"]) * scale
    wrong = lines.filter(numbers.is_null() & column.texts.is_not_null())
    if len(wrong):
        raise InputError(
            f"{path}, row {wrong[0]}, column '{column.name}': not a number, as the rest of the column "
            "is. Correct it, or name its text with --missing."
        )
    return numbers


def _category(column: Column) -> pl.Series:
    code = meaning.built_in_variable(column)
    variable = built_in()[code] if code else None
    # One value outside the order, and the column is taken as having none.
    if (
        code
        and variable
        and variable.ordered
        and None not in map(variable.match, column.items().unique())
    ):
        order = [term.code.removeprefix(f"{code}:") for term in variable.terms(code)[1:]]
        return each(column.texts, lambda text: variable.match(text) or None).cast(pl.Enum(order))
    return each(column.texts, fold)
