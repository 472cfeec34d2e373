"""What was read from reports, as facts."""

import polars as pl

from etl.mapping.values import read_text
from etl.mapping.vocabulary import Vocabulary
from warehouse import units

# The key of a report's answer -> its variable. The TNM keys are their variables' codes.
VARIABLES = {"stage": "STAGE", "size_mm": "TUMOUR_SIZE", "pirads": "PIRADS"}
ANSWERS = pl.List(
    pl.Struct(
        {
            "key": pl.String,
            "text": pl.String,
            "span_start": pl.Int32,
            "span_end": pl.Int32,
            "derived": pl.Boolean,
        }
    )
)


def map_findings(reports: pl.DataFrame, vocabulary: Vocabulary) -> list[pl.DataFrame]:
    """`reports` has the facts' shared columns, and `answers` as JSON in the shape of ANSWERS."""
    answers = (
        reports.with_columns(pl.col("answers").str.json_decode(ANSWERS))
        .explode("answers")
        .unnest("answers")
        .drop_nulls("key")
    )
    facts = []
    for (key, text), found in answers.filter(pl.col("key") != "size_mm").group_by("key", "text"):
        code = VARIABLES.get(key, key)
        if code not in vocabulary.variables:
            continue
        concept, value, _, listed, _ = read_text(code, text, vocabulary.variables[code])
        if listed:
            facts.append(
                found.with_columns(
                    concept_cd=pl.lit(concept), valtype_cd=pl.lit("T"), tval_char=pl.lit(value)
                )
            )
    size = vocabulary.variable(VARIABLES["size_mm"])
    facts.append(
        answers.filter(pl.col("key") == "size_mm").with_columns(
            concept_cd=pl.lit(size.concept),
            valtype_cd=pl.lit("N"),
            tval_char=pl.lit("E"),
            nval_num=pl.col("text").cast(pl.Float64) * (units.factor("mm", size.unit or "mm") or 1),
            units_cd=pl.lit(size.unit),
        )
    )
    return [frame.drop("key", "text") for frame in facts]
