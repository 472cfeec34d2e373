"""Dates in the spellings that people use, turned into ISO's."""

from datetime import date
from typing import Literal

import polars as pl

Order = Literal["day-first", "month-first"]

ISO = r"(?-u)^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?$"
# The offset from UTC is dropped, as i2b2 drops it: a date is the one on the local clock.
TIME = (
    r"(?:(?:t|,? +)(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d)(?<fraction>[.,]\d+)?)?"
    r" ?(?<half>[ap])?(?:\.?m\.?)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?$"
)
YEAR_FIRST = r"^(?<year>\d{4})[-/.年] ?(?<month>\d\d?|[a-z]{3,9})[-/.月] ?(?<day>\d\d?)日?" + TIME
YEAR_LAST = r"^(?<one>\d\d?)[-/.] ?(?<two>\d\d?)[-/.] ?(?<year>\d{4}|\d\d)" + TIME
DAY_NAME = (
    r"^(?<day>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?<month>[a-z]{3,9})[-/., ]*(?<year>\d{4}|\d\d)" + TIME
)
NAME_DAY = (
    r"^(?<month>[a-z]{3,9})[-/. ]+(?<day>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?<year>\d{4}|\d\d)" + TIME
)
COMPACT = (
    r"^(?<year>(?:18|19|20|99)\d\d)(?<month>\d\d)(?<day>\d\d)"
    r"(?:t?(?<hour>\d\d)(?<minute>\d\d)(?:(?<second>\d\d)(?<fraction>\.\d+)?)?(?<half>[ap]m)?)?"
    r"(?:z|[+-]\d{4})?$"
)
MONTHS = {
    name: str(number)
    for names in (
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "gen feb mar apr mag giu lug ago set ott nov dic",
    )
    for number, name in enumerate(names.split(), 1)
}
# Systems write these for "no date". Shifted like a real date, one would give the shift away.
PLACEHOLDERS = (
    r"^(?:0000-00-00|(?:0001|1753|1800|1900|2100|3000|4000)-01-01|1899-12-3|2079-06-06|9999-"
    r"|(?:1840|2099|2199|2999|4712)-12-31)"
)
FIRST_YEAR, LAST_YEAR = 1880, 2099
OLDEST_PATIENT = 115


def evidence(texts: pl.Series) -> set[str]:
    """What these dates show: "day-first", "month-first", or "either" for one such as 01/02/2024."""
    parts = _plain(texts).str.extract_groups(YEAR_LAST).struct.unnest()
    one, two = pl.col("one").cast(pl.Int32), pl.col("two").cast(pl.Int32)
    found = parts.select(
        (one.is_between(13, 31) & (two <= 12)).any().alias("day-first"),
        (two.is_between(13, 31) & (one <= 12)).any().alias("month-first"),
        ((one <= 12) & (two <= 12) & (one != two)).any().alias("either"),
    )
    return {name for name, seen in found.row(0, named=True).items() if seen}


def to_iso(
    texts: pl.Series, order: Order | None, form: str | None = None, births: bool = False
) -> pl.Series:
    """ISO spellings, null for what is not a date. A two-digit year is the latest that has come,
    but a birth year is left unread where both centuries are possible."""
    lower = _plain(texts)
    readings = [_by_format(texts, form)] if form else []
    for pattern in (YEAR_FIRST, YEAR_LAST, DAY_NAME, NAME_DAY, COMPACT):
        parts = lower.str.extract_groups(pattern).struct.unnest()
        if pattern == YEAR_LAST:
            day, month = ("two", "one") if order == "month-first" else ("one", "two")
            parts = parts.rename({day: "day", month: "month"})
            if order is None:
                same = pl.col("day").cast(pl.Int32) == pl.col("month").cast(pl.Int32)
                parts = parts.with_columns(day=pl.when(same).then("day"))
        readings.append(parts.select(_assembled(births)).to_series())
        if readings[-1].null_count() == texts.null_count():
            break
    return pl.select(pl.coalesce(readings).str.strip_suffix(" 00:00:00")).to_series()


def parse_iso(texts: pl.Series) -> pl.Series:
    """Moments, from ISO spellings. Null for anything else, and for days that do not exist."""
    days = texts.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
    if days.null_count() > texts.null_count():
        days = days.fill_null(
            texts.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False, time_unit="us")
        )
    return pl.select(pl.when(texts.str.slice(4, 1) == "-").then(days)).to_series()


def _plain(texts: pl.Series) -> pl.Series:
    """Full-width digits become ASCII's. Those of other scripts spoil the text."""
    plain = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return plain.str.replace_all(r"[\d--0-9]", "?")


def _assembled(births: bool) -> pl.Expr:
    def padded(part: pl.Expr) -> pl.Expr:
        return part.cast(pl.String).str.zfill(2)

    year, this_year = pl.col("year").cast(pl.Int32), date.today().year
    recent = this_year - (this_year - year) % 100
    certain = (recent - 100 < this_year - OLDEST_PATIENT) | (not births)
    full_year = pl.when(pl.col("year").str.len_bytes() == 4).then("year")
    month = pl.col("month").str.head(3).replace(MONTHS).cast(pl.Int32, strict=False)
    hour, half = pl.col("hour").cast(pl.Int32).fill_null(0), pl.col("half").str.head(1)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    return pl.format(
        "{}-{}-{} {}:{}:{}{}",
        full_year.when(certain).then(recent.cast(pl.String)),
        padded(month),
        padded(pl.col("day")),
        padded(hour),
        pl.col("minute").fill_null("00"),
        pl.col("second").fill_null("00"),
        pl.col("fraction").str.replace(",", ".").str.replace(r"\.?0*$", "").fill_null(""),
    )


def _by_format(texts: pl.Series, form: str) -> pl.Series:
    if form == "excel":
        seconds = (texts.cast(pl.Float64, strict=False) - 25569) * 86400
        moments = (seconds.round() * 1e6).cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
    else:
        moments = texts.str.to_datetime(form, strict=False)
    return moments.dt.to_string("%F %T")
