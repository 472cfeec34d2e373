"""A fact's value, in i2b2's columns: a number in its variable's unit, a category, or text."""

import polars as pl

from etl.config.parts import Fact
from etl.mapping import words
from etl.mapping.cells import Cells, each, is_marker
from etl.mapping.numbers import LIMIT, parse_numbers
from etl.mapping.vocabulary import Vocabulary
from etl.reading.spelling import by_distinct
from warehouse import units
from warehouse.ontology.terms import concept_code, fold
from warehouse.ontology.variables import NOT_KNOWN, Variable

NUMBER, TEXT, EVENT, BLOB = range(4)
LONGEST_TEXT = 255
# A unit is stored as it stands, so a column of other text must not pass for one.
UNIT = r"^\S{1,30}(?: \S{1,8})?$"
TEXT_COLUMNS = {
    "concept": pl.String,
    "text": pl.String,
    "concept_cd": pl.String,
    "tval_char": pl.String,
    "variable": pl.String,
    "listed": pl.Boolean,
    "strange": pl.Boolean,
}

Columns = dict[str, pl.Series | pl.Expr]


def number_columns(cells: Cells, fact: Fact) -> Columns:
    """For rows whose `number` is to be in the unit `target`, and no more than `cap`."""
    frame = cells.frame
    stated = cells.text(fact.unit)
    if fact.unit and fact.unit.column:
        stated = each(stated, lambda unit: None if unit.lower() in words.MISSING else unit)
        cells.reject(~is_unit(stated), fact.unit, "not a unit")
        unstated = stated.is_null() & frame["unit"].is_null() & frame["target"].is_not_null()
        cells.reject(unstated, fact.unit, "the unit is missing")
    unit = frame["unit"].fill_null(stated)
    scale = pl.lit(1.0)
    differs = unit != frame["target"]
    if differs.any():
        pairs = pl.DataFrame({"unit": unit, "target": frame["target"]})
        distinct = pairs.filter(differs).unique()
        factors = pl.Series([units.factor(*pair) for pair in distinct.rows()], dtype=pl.Float64)
        found = pairs.join(
            distinct.with_columns(factor=factors), pairs.columns, "left", maintain_order="left"
        )["factor"]
        reason = "a unit that does not convert to the variable's"
        cells.reject(differs & found.is_null(), fact.unit or fact.value, reason)
        cells.unknown(differs & found.is_null(), fact.unit or fact.value, unit)
        scale = pl.lit(found.fill_null(1.0))
    scaled = frame.select(
        "comparator", "cap", low=pl.col("number") * scale, high=pl.col("high") * scale
    )
    too_large = (scaled["low"].abs() >= LIMIT) | (scaled["high"] >= LIMIT)
    cells.reject(too_large, fact.value, "a number of more than 13 digits")
    impossible = (scaled["low"] < frame["least"]) | (scaled["low"] > frame["most"])
    cells.reject(
        impossible & ~too_large.fill_null(False),
        fact.value,
        "a number that the variable cannot have",
    )
    if scaled["cap"].is_not_null().any():
        over = (pl.col("low") > pl.col("cap")).fill_null(False)
        scaled = scaled.with_columns(
            comparator=pl.when(over).then(pl.lit("GE")).otherwise("comparator"),
            low=pl.when(over).then("cap").otherwise("low"),
            high=pl.when(~(pl.col("high") > pl.col("cap")).fill_null(False)).then("high"),
        )
    return {
        "concept_cd": frame["concept"],
        "valtype_cd": pl.lit("N"),
        "tval_char": scaled["comparator"],
        "nval_num": scaled["low"],
        "nval_high": scaled["high"],
        "units_cd": frame["target"].fill_null(unit),
    }


def text_columns(cells: Cells, fact: Fact, vocabulary: Vocabulary) -> Columns:
    """For categories and text. `concept_cd` is null where the value says nothing."""
    frame = cells.frame
    cells.reject(
        frame["text"].str.len_chars() > LONGEST_TEXT, fact.value, "text of over 255 characters"
    )
    pairs = frame.select("concept", "text")
    readings = [
        (concept, text, *read_text(concept, text, vocabulary.variables.get(concept)))
        for concept, text in pairs.unique().rows()
    ]
    table = pl.DataFrame(readings, TEXT_COLUMNS, orient="row")
    found = pairs.join(table, pairs.columns, "left", maintain_order="left")
    cells.unknown(found["strange"], fact.value, found["text"])
    return {
        "valtype_cd": pl.lit("T"),
        **{name: found[name] for name in ("concept_cd", "tval_char", "variable", "listed")},
    }


def read_text(
    concept: str, text: str, variable: Variable | None
) -> tuple[str | None, str | None, str | None, bool, bool]:
    """The concept, the value, its category, whether it is listed, and whether it is strange."""
    listed = variable.match(text) if variable else None
    if listed:
        return concept_code(concept, listed), listed, concept, True, False
    if listed == NOT_KNOWN or text.lower() in words.MISSING:
        return None, None, None, False, False
    # In lower case, or "Ductal" and "DUCTAL" would be two values that each miss patients.
    value = fold(text)[:LONGEST_TEXT]
    if variable is None:
        return concept, value, None, False, False
    if variable.values:
        return None, None, None, False, True
    return concept_code(concept, value), value, concept, False, False


def classify(cells: Cells, fact: Fact) -> pl.DataFrame:
    """The rows with their parsed number, and the `shape` of fact that each makes, if any."""
    frame = cells.frame.hstack(parse_numbers(cells.frame["text"]))
    kind, text = pl.col("kind"), pl.col("text")
    if fact.as_text:
        frame = frame.with_columns(number=pl.lit(None, pl.Float64))
    if frame["number"].null_count() > frame["text"].null_count():
        counts = kind.is_null() | (kind == "number")
        marker = counts & (pl.lit(is_marker(frame["text"])) | (text == "-"))
        frame = frame.with_columns(text=pl.when(~marker).then(text))
        wrong = (
            (frame["kind"] == "number") & frame["number"].is_null() & frame["text"].is_not_null()
        )
        cells.reject(wrong, fact.value, "not a number")
    is_number = pl.col("number").is_not_null()
    # A column that answers for an event says nothing where it is empty.
    needs_answer = fact.variable is not None and fact.value is not None
    return frame.with_columns(
        shape=pl.when(is_number & (kind.is_null() | (kind == "number")))
        .then(NUMBER)
        .when(text.is_null())
        .then(pl.when((kind.is_null() | (kind == "event")) & (not needs_answer)).then(EVENT))
        .when(kind == "event")
        .then(EVENT)
        .when(kind == "blob")
        .then(BLOB)
        .when(kind.ne_missing("number"))
        .then(TEXT)
    )


def is_unit(texts: pl.Series) -> pl.Series:
    return by_distinct(texts, lambda distinct: distinct.str.contains(UNIT))
