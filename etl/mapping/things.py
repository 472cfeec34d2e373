"""Rows that describe a visit, a specimen or a report."""

import polars as pl

from etl.config.fields import Field
from etl.config.parts import Reports, Specimens, Visits
from etl.config.source import Source
from etl.mapping import words
from etl.mapping.cells import Cells, each, is_marker
from etl.mapping.facts import context_columns
from warehouse import units


def map_visits(rows: Cells, source: Source, part: Visits) -> pl.DataFrame:
    cells = rows.part()
    visit = cells.id(source.visit)
    cells.reject(visit.is_null(), source.visit, "the visit has no id")
    (start, kind), (end, its_kind) = cells.date(part.start or source.date), cells.date(part.end)
    end = pl.select(pl.when((its_kind == kind) | (kind == "U")).then(end)).to_series()
    return cells.result(
        visit=visit,
        start_date=start,
        end_date=end,
        date_kind=its_kind.zip_with(kind == "U", kind),
        length_of_stay=(end.dt.date() - start.dt.date()).dt.total_days().cast(pl.Int32),
        inout_cd=cells.choice(part.type, words.VISIT_TYPE),
        location_cd=cells.listed(part.location),
    )


def map_specimens(rows: Cells, source: Source, part: Specimens) -> pl.DataFrame:
    cells = rows.part()
    barcode = cells.id(part.barcode)
    cells.reject(barcode.is_null(), part.barcode, "the specimen has no barcode")
    collected, kind = cells.date(part.collected or source.date)
    amount, unit = cells.number(part.amount, least=0), cells.text(part.unit)
    if part.unit and part.unit.column and not part.unit.map:
        known = each(unit, lambda text: text if units.is_known(text) else None)
        cells.unknown(known.is_null() & ~is_marker(unit), part.unit, unit)
        unit = known
    availability = cells.choice(part.availability, words.AVAILABILITY).fill_null("unknown")
    parent = cells.id(part.parent)
    parent = pl.select(pl.when(parent != barcode).then(parent)).to_series()
    unstated = pl.when(parent.is_null()).then(pl.lit("sample")).otherwise(pl.lit("aliquot"))
    return cells.result(
        barcode=barcode,
        parent=parent,
        level=pl.lit(cells.choice(part.level, words.LEVEL)).fill_null(unstated),
        material=cells.listed(part.material),
        preservation=cells.listed(part.preservation),
        amount=amount,
        unit=pl.when(amount.is_not_null()).then(unit),
        # Nothing left is nothing available, whatever the status says.
        availability=pl.when((amount == 0) & (availability == "available"))
        .then(pl.lit("exhausted"))
        .otherwise(availability),
        collected_date=collected,
        date_kind=kind,
    )


def map_reports(rows: Cells, source: Source, part: Reports) -> pl.DataFrame:
    """Each report's `text`, with the columns that its facts will share."""
    cells = rows.part()
    return cells.result(
        text=cells.text(Field(column=part.text)),
        report_id=cells.id(part.id),
        age=cells.number(part.age, 0, 150),
        report_date=cells.true_date(source.date),
        **context_columns(cells, source),
    ).drop_nulls("text")
