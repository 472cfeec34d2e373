"""A cohort's data as a table, one row a patient or one row a fact, and that table as a file."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from warehouse.cohort.sets import Patients
from warehouse.errors import InputError
from warehouse.files import check_target, private_file
from warehouse.ontology import search
from warehouse.session import Session
from warehouse.tables.columns import EVERY_ROLE, PERSONAL, among, default_variables, resolve
from warehouse.tables.cutoff import MOMENT
from warehouse.tables.reductions import facts_of
from warehouse.tables.values import patient_table
from warehouse.wording import FORMULA

KINDS = (".csv", ".xlsx", ".parquet")
EXCEL_ROWS = 1_048_575
PATIENT = {
    "patient_num": pl.Int32, "sex": pl.String, "race": pl.String, "age_at_index": pl.Int32,
    "index_date": MOMENT, "died": pl.Boolean, "survival_days": pl.Int32, "recurred": pl.Boolean,
    "recurrence_free_event": pl.Boolean, "recurrence_free_days": pl.Int32,
}  # fmt: skip


def by_fact(session: Session, patients: Patients, names: Sequence[str]) -> pl.DataFrame:
    """All of the patients' facts, or those under these terms."""
    return facts_of(session, patients, [search.find(session, name).code for name in names])


def by_patient(session: Session, patients: Patients, columns: Sequence[str]) -> pl.DataFrame:
    """Each of `columns` is a variable, perhaps after a reduction: "max PSA"."""
    calendar = "CASE dates WHEN 'calendar' THEN index_date::timestamp END"
    shown = ", ".join(calendar if name == "index_date" else name for name in PATIENT)
    table = session.frame(
        f"SELECT {shown} FROM patient WHERE {among(patients)} ORDER BY 1", PATIENT
    )
    wanted = resolve(session, [column for column in columns if column not in PATIENT])
    wanted = wanted if columns else default_variables(session, EVERY_ROLE)
    wanted = [one for one in wanted if one.code not in PERSONAL]
    values = patient_table(session, wanted, patients, whole_values=False).frame
    return table.join(values, "patient_num", "left", maintain_order="left")


def write(table: pl.DataFrame, path: Path) -> None:
    kind = check_target(path, *KINDS)
    if kind == ".xlsx" and len(table) > EXCEL_ROWS:
        raise InputError(
            f"A workbook holds {EXCEL_ROWS:,} rows, and this has {len(table):,}. Use .csv or .parquet."
        )
    table = table.with_columns(pl.selectors.enum().cast(pl.String))
    with private_file(path) as draft:
        if kind == ".parquet":
            table.write_parquet(draft)
        elif kind == ".csv":
            texts = pl.col(pl.String)
            inert = (
                pl.when(texts.str.contains(FORMULA)).then("'" + texts).otherwise(texts).name.keep()
            )
            table.with_columns(inert).write_csv(draft, datetime_format="%F %T", include_bom=True)
        else:
            import xlsxwriter

            with xlsxwriter.Workbook(
                draft, {"strings_to_formulas": False, "strings_to_urls": False}
            ) as book:
                sheet = book.add_worksheet("cohort")
                sheet.add_write_handler(
                    str, lambda one, *cell: one.write_string(*cell)
                )  # even {=...}
                table.write_excel(
                    book, sheet, dtype_formats={pl.Int32: "0", pl.Float64: "General"}, autofit=True
                )
