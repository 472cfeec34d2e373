"""Final HER2 and the breast subtype for rows of tables, by the rule that reports get."""

from typing import Any

import polars as pl

from nlp import breast
from warehouse.ontology.terms import concept_code

CATEGORIES = ("ER", "PR", "HER2", "HER2_IHC", "HER2_ISH", "GRADE", "SUBTYPE")
# A derived fact has the date, visit and tumour of the facts that it comes from.
SHARED = r"^(patient_num|record_num|start_date|date_kind|visit|tumour_.*)$"


def derive_breast(facts: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Derived facts for each row that states enough, and does not state the result itself."""
    categories = [frame for frame in facts if "variable" in frame.columns]
    if not any(frame["variable"].is_in(CATEGORIES[:5]).any() for frame in categories):
        return []
    variable = pl.coalesce("variable", "concept_cd")
    stated = pl.concat(facts, how="diagonal_relaxed").filter(variable.is_in([*CATEGORIES, "KI67"]))
    if "tumour_site" in stated.columns:
        stated = stated.filter(pl.col("tumour_site").fill_null("C50") == "C50")

    def only(values: pl.Expr) -> pl.Expr:
        """Several lesions in one row, with different results, have no one subtype."""
        return pl.when(values.n_unique() == 1).then(values.first())

    inputs = {name: only(pl.col("tval_char").filter(variable == name)) for name in CATEGORIES}
    exact = (variable == "KI67") & (pl.col("tval_char") == "E")
    inputs["KI67"] = (
        only(pl.col("nval_num").filter(exact)) if "nval_num" in stated.columns else pl.lit(None)
    )
    rows = stated.group_by("row_num").agg(
        pl.col(SHARED).sort_by("date_kind", "start_date", "concept_cd").last(), **inputs
    )
    rows = rows.with_columns(case=pl.struct(list(inputs)).rank("dense"))
    results = [
        (case["case"], concept_code(code, value), value)
        for case in rows.select("case", *inputs).unique().to_dicts()
        for code, value in _derived(case).items()
        if value and not case[code]
    ]
    schema: dict[str, Any] = {
        "case": rows["case"].dtype,
        "concept_cd": pl.String,
        "tval_char": pl.String,
    }
    derived = rows.join(pl.DataFrame(results, schema, orient="row"), "case").drop("case", *inputs)
    return [derived.with_columns(valtype_cd=pl.lit("T"), derived=True)]


def _derived(case: dict[str, Any]) -> dict[str, str | None]:
    her2 = case["HER2"] or breast.final_her2(case["HER2_IHC"], case["HER2_ISH"])
    grade = int(case["GRADE"]) if (case["GRADE"] or "").isdigit() else None
    return {
        "HER2": her2,
        "SUBTYPE": breast.subtype(case["ER"], case["PR"], her2, grade, case["KI67"]),
    }
