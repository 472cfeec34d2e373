"""Works out how one file writes dates and numbers, and rewrites them the standard way.

A file is written by one program, so what one column shows settles the others. Where the file
does not settle it, the load stops: 01/02/2024 and 1,234 are never guessed.
"""

from collections.abc import Callable, Collection, Mapping

import polars as pl

from etl.config.source import Dialect
from etl.reading import dates
from warehouse.errors import InputError

# A number with its comparator, the end of its range and its unit, but not running text.
NUMERIC = r"^[<>=≤≥(+\-−\s]*[\d.,][\d.,'’\s\-–]*(?:[eE][+-]?\d+)?\)?\s?[^\d\s]{0,8}(?:/\S{1,8})?$"
GROUPED = r"(?:^|[^\d.,])[1-9]\d{0,2}MARK\d{3}(?:$|[^\d.,])"
THOUSANDS = r"(?:^|[^\d.,])[1-9]\d{0,2}(?:MARK\d{3})+(?:$|[^\dMARK])"
SPACED = r"(\d)[\s'’](\d{3})\b"
OTHER = {".": ",", ",": "."}


class Spelling:
    def __init__(
        self,
        origin: str,
        dialect: Dialect,
        separator: str | None,
        date_columns: Mapping[str, str],
        number_columns: Mapping[str, str],
        birth_columns: Collection[str] = (),
    ) -> None:
        """The columns map a chunk's names to the user's."""
        self.origin, self.dialect, self.separator = origin, dialect, separator
        self.date_columns, self.number_columns = date_columns, number_columns
        self.birth_columns = birth_columns
        # Each sign that was seen, with where it was first seen.
        self.signs: dict[str, str] = {}
        self.irregular: set[str] = set()
        self.order = dialect.date_order
        self.decimal: str | None = dialect.decimal

    def observe(self, chunk: pl.DataFrame) -> None:
        for column, name in self.date_columns.items():
            texts = chunk[column].drop_nulls().unique()
            odd = texts.filter(~texts.str.contains(dates.ISO) | texts.str.ends_with(" 00:00:00"))
            if len(odd):
                self.irregular.add(column)
                for sign in dates.evidence(odd):
                    self.signs.setdefault(sign, f"column '{name}'")
        for column, name in self.number_columns.items():
            texts = chunk[column]
            # Plain numbers with a point are nearly all there is, and need no second look.
            plain = texts.cast(pl.Float64, strict=False).is_not_null()
            odd = texts.filter(~plain).drop_nulls().unique()
            if "." not in self.signs:
                odd = pl.concat(
                    [odd, texts.filter(plain & texts.str.contains(".", literal=True)).unique()]
                )
            odd = odd.filter(odd.str.contains(NUMERIC))
            if odd.str.contains(f",|{SPACED}").any():
                self.irregular.add(column)
            for sign in decimal_evidence(odd):
                self.signs.setdefault(sign, f"column '{name}'")

    def settle(self) -> None:
        if self.order is None and self.dialect.date_format is None:
            self.order = self._date_order()
        if self.decimal is None:
            self.decimal = self._decimal_mark()
        if self.decimal == ",":
            self.irregular |= set(self.number_columns)

    def respell(self, chunk: pl.DataFrame) -> pl.DataFrame:
        changed = []
        for column in self.irregular:
            if column in self.date_columns:
                births, form = column in self.birth_columns, self.dialect.date_format
                iso = by_distinct(
                    chunk[column],
                    lambda texts: dates.to_iso(texts, self.order, form, births),  # noqa: B023
                )
                changed.append(iso.fill_null(chunk[column]).alias(column))
            else:
                changed.append(by_distinct(chunk[column], self._standard_numbers).alias(column))
        return chunk.with_columns(changed)

    def _standard_numbers(self, texts: pl.Series) -> pl.Series:
        mark = self.decimal or "."
        standard = texts.str.replace_all(SPACED, "$1$2").str.replace_all(SPACED, "$1$2")
        grouped = standard.str.contains(THOUSANDS.replace("MARK", f"\\{OTHER[mark]}"))
        standard = standard.str.replace_all(OTHER[mark], "", literal=True).zip_with(
            grouped, standard
        )
        standard = standard.str.replace_all(mark, ".", literal=True)
        return standard.zip_with(texts.str.contains(NUMERIC), texts)

    def _date_order(self) -> dates.Order | None:
        day, month = self.signs.get("day-first"), self.signs.get("month-first")
        advice = 'Set `date_order` (--date-order) to "day-first" or "month-first".'
        if day and month:
            raise InputError(
                f"{self.origin} has day-first dates in {day} and month-first dates in {month}. {advice}"
            )
        if not day and not month and "either" in self.signs:
            raise InputError(
                f"{self.origin}, {self.signs['either']}: the dates could be day-first or "
                f"month-first. {advice}"
            )
        return "day-first" if day else "month-first" if month else None

    def _decimal_mark(self) -> str:
        point, comma = self.signs.get("."), self.signs.get(",")
        advice = 'Set `decimal` (--decimal) to "." or ",".'
        if comma and (point or self.separator == ","):
            raise InputError(
                f"{self.origin}, {comma}: a comma in a number could be a decimal comma or part a "
                f'list. {advice} For a list of several lesions, give the value split = "," (--list).'
            )
        doubt = self.signs.get(",?") or (self.signs.get(".?") if self.separator == ";" else None)
        if doubt and not point and not comma:
            raise InputError(
                f"{self.origin}, {doubt}: the mark before three digits could be a decimal mark "
                f"or part the thousands. {advice}"
            )
        return "," if comma else "."


def decimal_evidence(texts: pl.Series) -> set[str]:
    """The marks that these numbers show to be decimal, and, with "?", those that only might be."""
    signs = set()
    for mark, other in OTHER.items():
        marked = texts.filter(texts.str.contains(rf"\{mark}\d"))
        thousands = marked.str.contains(THOUSANDS.replace("MARK", f"\\{mark}"))
        doubtful = marked.str.contains(GROUPED.replace("MARK", f"\\{mark}"))
        listed = marked.str.contains(rf"\{mark}\d+\{mark}")
        signs |= {mark} if (~thousands & ~listed).any() else set()
        signs |= {f"{mark}?"} if doubtful.any() else set()
        signs |= {other} if (thousands & ~doubtful).any() else set()
    return signs


def by_distinct(texts: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert each distinct text once. Columns of dates and codes repeat a great deal."""
    distinct = texts.drop_nulls().unique()
    converted = convert(distinct)
    if distinct.is_empty():
        return pl.repeat(None, len(texts), dtype=converted.dtype, eager=True)
    return texts.replace_strict(distinct, converted, default=None, return_dtype=converted.dtype)
