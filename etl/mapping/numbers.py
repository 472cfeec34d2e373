"""Numbers as laboratories write them: 4.2, <0.1, 90-99%, 12 mm."""

import polars as pl

from etl.reading.spelling import by_distinct
from warehouse import units

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
FORM = (
    rf"^(?<comparator><=|>=|<>|[<>=≤≥])? *(?<number>[+-]?{NUMBER})"
    rf"(?: *%? *(?:-|–|to) *(?<high>{NUMBER}))? *(?<unit>[^\d\s].*)?$"
)
COMPARATORS = {
    "=": "E",
    "<": "L",
    "<=": "LE",
    "≤": "LE",
    ">": "G",
    ">=": "GE",
    "≥": "GE",
    "<>": "NE",
}
# i2b2 keeps numbers as decimal(18, 5).
LIMIT = 1e13


def parse_numbers(texts: pl.Series) -> pl.DataFrame:
    """`number`, null if the text is not one; i2b2's `comparator`; the `high` end; the `unit`.

    A range is its low end, with the comparator "at least".
    """
    plain = texts.cast(pl.Float64, strict=False)
    parsed = pl.DataFrame({"number": plain}).select(
        number=pl.when(pl.col("number").is_finite()).then("number"),
        comparator=pl.lit("E"),
        high=pl.lit(None, pl.Float64),
        unit=pl.lit(None, pl.String),
    )
    odd = (plain.is_null() & texts.is_not_null()).arg_true()
    if odd.is_empty():
        return parsed
    spelled = by_distinct(texts.gather(odd), _spelled_out).struct.unnest()
    return pl.DataFrame([column.scatter(odd, spelled[column.name]) for column in parsed])


def _spelled_out(texts: pl.Series) -> pl.Series:
    parts = (
        texts.str.normalize("NFKC")
        .str.replace_all("−", "-")
        .str.extract_groups(FORM)
        .struct.unnest()
    )
    known = [unit for unit in parts["unit"].drop_nulls().unique() if units.is_known(unit)]
    number, high = pl.col("number").cast(pl.Float64), pl.col("high").cast(pl.Float64)
    sound = (pl.col("unit").is_null() | pl.col("unit").is_in(known)) & (
        high.is_null() | ((high > number) & pl.col("comparator").is_null())
    )
    comparator = pl.col("comparator").replace(COMPARATORS).fill_null("E")
    return parts.select(
        number=pl.when(sound).then(number),
        comparator=pl.when(high.is_not_null()).then(pl.lit("GE")).otherwise(comparator),
        high=pl.when(sound).then(high),
        unit=pl.when(sound).then("unit"),
    ).to_struct()
