"""What rows say about who the patients are: consent, merges, and vital facts."""

import polars as pl

from etl.config.fields import Field
from etl.config.parts import Consent, FollowUp, Merges, Patients
from etl.mapping import words
from etl.mapping.cells import Cells, is_marker
from etl.mapping.numbers import parse_numbers

DATES = {
    "birth_date": "birth_date",
    "death_date": "death_date",
    "index_date": "index_date",
    "last_contact": "last_contact_date",
}


def map_consent(rows: Cells, part: Consent) -> pl.DataFrame:
    """`given`, null where the row gives no answer, and the day that it was `decided_on`."""
    cells = rows.part()
    given = (
        cells.choice(part.status, words.CONSENT, strict=True) == "yes"
        if part.status
        else pl.lit(True)
    )
    # A refusal stands although its date is unreadable, so the date is read apart.
    dated = rows.part()
    day = dated.true_date(part.date).dt.date()
    sound = pl.col("row_num").is_in(dated.result()["row_num"].implode())
    return cells.result(given=given, decided_on=day).filter(sound | ~pl.col("given"))


def map_merges(rows: Cells, part: Merges) -> pl.DataFrame:
    cells = rows.part()
    return cells.result(into=cells.id(part.into), issuer=cells.text(part.issuer, 50)).drop_nulls(
        "into"
    )


def map_registration(rows: Cells, part: Patients) -> pl.DataFrame:
    """The rows that make a patient known, each with its true `index_date`."""
    cells = rows.part()
    _statement_columns(cells, part)
    return cells.result(index_date=cells.true_date(part.index_date))


def map_patients(rows: Cells, part: FollowUp) -> pl.DataFrame:
    """Statements about patients. A row with both calendar dates and offsets makes two."""
    cells = rows.part()
    columns, kinds = _statement_columns(cells, part)
    whole = cells.result(**columns, **{f"{name}_kind": kind for name, kind in kinds.items()})
    statements = []
    for kind in "CR":
        dates = {name: pl.when(pl.col(f"{name}_kind") == kind).then(name) for name in kinds}
        one = whole.with_columns(**dates, date_kind=pl.lit(kind)).drop(
            f"{name}_kind" for name in kinds
        )
        telling = list(columns) if kind == "C" else list(kinds)
        statements.append(
            one.filter(pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in telling)))
        )
    return pl.concat(statements)


def _statement_columns(
    cells: Cells, part: FollowUp
) -> tuple[dict[str, pl.Series], dict[str, pl.Series]]:
    columns, kinds = {}, {}
    for key, name in DATES.items():
        if field := getattr(part, key, None):
            columns[name], kinds[name] = cells.date(field)
    if part.vital_status:
        columns["dead"] = cells.choice(part.vital_status, words.VITAL_STATUS) == "dead"
    elif part.death_date:  # a source that lists deaths knows the others to be alive
        columns["dead"] = columns["death_date"].is_not_null()
    if part.status_date:
        moment, kind = cells.date(part.status_date)
        dead = columns.get("dead", cells.nulls(pl.Boolean))
        for name, which in (("death_date", dead), ("last_contact_date", ~dead)):
            mine = pl.select(pl.when(which).then(moment)).to_series()
            columns[name] = mine.fill_null(columns[name]) if name in columns else mine
            kinds[name] = kind.zip_with(mine.is_not_null(), kinds.get(name, kind))
    if isinstance(part, Patients):
        if part.sex:
            columns["sex_cd"] = cells.choice(part.sex, words.SEX).replace("U", None)
        if part.race:
            columns["race_cd"] = cells.listed(part.race)
        if part.age_at_index:
            columns["age_at_index"] = _age(cells, part.age_at_index)
    return columns, kinds


def _age(cells: Cells, field: Field) -> pl.Series:
    """Whole years. ">89" and "90+", as de-identified data has it, are 90."""
    texts = cells.text(field)
    parsed = parse_numbers(texts.str.replace(r"^(?:> ?89|(?:>=|≥) ?90|90 ?\+)$", "90"))
    in_years = pl.col("unit").str.to_lowercase().is_in(["y", "year", "years"]).fill_null(True)
    sound = (pl.col("comparator") == "E") & in_years & pl.col("number").is_between(0, 150)
    years = parsed.select(pl.when(sound).then(pl.col("number").floor())).to_series()
    cells.reject(years.is_null() & ~is_marker(texts), field, "not an age in years")
    return years.cast(pl.Int32)
