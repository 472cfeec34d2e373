"""A cohort's data as a table, one row a patient or one row a fact, and that table as a file."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from warehouse import patient_table
from warehouse.cohort.conditions import listed
from warehouse.cohort.sets import Patients
from warehouse.errors import InputError
from warehouse.ontology import search
from warehouse.session import Session
from warehouse.wording import FORMULA

REDUCTIONS = ("first", "last", "min", "max", "mean", "presence")
EXCEL_ROWS = 1_048_575
MOMENT = pl.Datetime("us")
PATIENT = {
    "patient_num": pl.Int32, "sex": pl.String, "race": pl.String, "age_at_index": pl.Int32,
    "index_date": MOMENT, "died": pl.Boolean, "survival_days": pl.Int32, "recurred": pl.Boolean,
    "recurrence_free_event": pl.Boolean, "recurrence_free_days": pl.Int32,
}  # fmt: skip
FACT = {
    "patient_num": pl.Int32, "concept": pl.String, "name": pl.String, "variable": pl.String,
    "value": pl.String, "comparator": pl.String, "number": pl.Float64, "number_high": pl.Float64,
    "unit": pl.String, "start_date": MOMENT, "end_date": MOMENT, "day": pl.Int32,
    "encounter_num": pl.Int32, "tumour_site": pl.String, "tumour_side": pl.String,
    "tumour_episode": pl.String, "tumour_number": pl.Int32, "source": pl.String,
    "from_report": pl.Boolean, "derived": pl.Boolean, "derivation": pl.String,
}  # fmt: skip


def by_fact(session: Session, patients: Patients, names: Sequence[str]) -> pl.DataFrame:
    """All of the patients' facts, or those under these terms."""
    codes = [search.find(session, name).code for name in names]
    under = (
        f"AND concept IN (SELECT descendant FROM term_closure WHERE ancestor IN {listed(codes)})"
    )
    return session.frame(
        f"""SELECT {", ".join(FACT)} FROM fact WHERE {patient_table.among(patients)} {under if codes else ""}
            ORDER BY patient_num, start_date, day, concept""",
        FACT,
    )


def by_patient(session: Session, patients: Patients, columns: Sequence[str]) -> pl.DataFrame:
    """Each of `columns` is a variable, perhaps after one of REDUCTIONS: "max PSA"."""
    calendar = "CASE dates WHEN 'calendar' THEN index_date::timestamp END"
    shown = ", ".join(calendar if name == "index_date" else name for name in PATIENT)
    table = session.frame(
        f"SELECT {shown} FROM patient WHERE {patient_table.among(patients)} ORDER BY 1", PATIENT
    )
    reduced = [
        column for column in columns if column.split(" ")[0].lower() in REDUCTIONS and " " in column
    ]
    codes = patient_table.resolve(
        session, [column for column in columns if column not in (*reduced, *PATIENT)]
    )
    codes = codes if columns else patient_table.default_variables(session, patient_table.EVERY_ROLE)
    if codes := [code for code in codes if code not in patient_table.PERSONAL]:
        values = patient_table.patient_table(session, codes, patients, whole_values=False)
        table = table.join(values, "patient_num", "left", maintain_order="left")
    for column in reduced:
        how, name = column.split(" ", 1)
        table = _with_reduction(session, table, patients, how.lower(), name.strip().strip('"'))
    return table


def _with_reduction(
    session: Session, table: pl.DataFrame, patients: Patients, how: str, name: str
) -> pl.DataFrame:
    term = search.find(session, name)
    facts, title = (
        by_fact(session, patients, [term.code]),
        f"{term.name if term.code.startswith('FOLDER:') else term.code}_{how}",
    )
    if how == "presence":
        return table.with_columns(
            pl.col("patient_num").is_in(facts["patient_num"].implode()).alias(title)
        )
    facts = facts.with_columns(
        number=((pl.col("number") + pl.col("number_high")) / 2).fill_null(pl.col("number"))
    )
    numeric = term.kind == "number" or facts["number"].count() > facts["value"].count()
    if how in ("first", "last"):  # an event has no value, and gives its day or date
        when = "day" if facts["day"].count() else "start_date"
        value = (
            patient_table.measure(facts)
            if numeric
            else pl.col("value" if facts["value"].count() else when)
        )
        facts = facts.with_columns(result=value).filter(
            pl.any_horizontal(pl.col("day", "start_date").is_not_null())
        )
        ordered = pl.col("result").sort_by("day", "start_date", "result").drop_nulls()
        result = ordered.first() if how == "first" else ordered.last()
        title += f"_{when}" if not numeric and not facts["value"].count() else ""
    elif numeric:
        facts, result = (
            facts.with_columns(result=patient_table.measure(facts)),
            getattr(pl.col("result"), how)(),
        )
    else:
        ranks = dict(
            session.rows(
                "SELECT code, rank FROM term WHERE variable = %s AND rank IS NOT NULL", [term.code]
            )
        )
        if how == "mean" or not ranks:
            raise InputError(
                f"{term.name} has no {how}: it is not a number{'' if ranks else ', and has no order'}."
            )
        ordered = pl.col("value").sort_by(pl.col("concept").replace_strict(ranks, default=None))
        result = ordered.first() if how == "min" else ordered.last()
    values = facts.group_by("patient_num").agg(result.alias(title))
    return table.drop(title, strict=False).join(
        values, "patient_num", "left", maintain_order="left"
    )


def write(table: pl.DataFrame, path: Path) -> None:
    """The file is readable by its owner alone, and appears only once it is complete."""
    kind = path.suffix.lower()
    if kind not in (".csv", ".xlsx", ".parquet"):
        raise InputError(f"{path} must end in .csv, .xlsx or .parquet.")
    if kind == ".xlsx" and len(table) > EXCEL_ROWS:
        raise InputError(
            f"A workbook holds {EXCEL_ROWS:,} rows, and this has {len(table):,}. Use .csv or .parquet."
        )
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    table = table.with_columns(pl.selectors.enum().cast(pl.String))
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export") as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600)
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
        draft.replace(path)
