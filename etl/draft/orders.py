"""Gives a column of categories their order, where they have one."""

import re
from collections.abc import Sequence

import polars as pl

from etl.draft import meaning
from etl.draft.sheet import Column
from etl.mapping.cells import each
from warehouse.errors import InputError
from warehouse.ontology.terms import fold
from warehouse.ontology.variables import NOT_KNOWN, built_in

# Words that have an order in any column, lowest first.
SCALES = (
    ("none", "very low", "low", "medium", "moderate", "intermediate", "high", "very high"),
    ("none", "absent", "minimal", "mild", "moderate", "marked", "severe"),
    (
        "well differentiated",
        "moderately differentiated",
        "poorly differentiated",
        "undifferentiated",
    ),
    ("well", "moderate", "moderately", "poor", "poorly"),
    ("negative", "equivocal", "positive"),
    ("negative", "weak", "moderate", "strong"),
    ("pre", "peri", "post"),
)
# Such as 2+, <40 and 40-49.
BAND = r"([<>≤≥=]*) ?(\d+(?:\.\d+)?) ?(?:\+|[-–] ?\d+(?:\.\d+)?)?(?: ?(?:%|years?|[cm]m))?"
MOST_VALUES = 100


def ordered(texts: pl.Series, otherwise: pl.Series) -> pl.Series:
    """An Enum, if every value is of one built-in ordered variable, such as stage, or one scale."""
    values = texts.drop_nulls().unique()
    if not 0 < len(values) <= MOST_VALUES:
        return otherwise
    bands = {value: re.fullmatch(BAND, fold(value)) for value in values}
    places = {
        value: (float(m[2]), not m[1].startswith(("<", "≤")), m[1])
        for value, m in bands.items()
        if m
    }
    if len(set(places.values())) == len(values) and not all(map(str.isdigit, values)):
        return texts.cast(pl.Enum(sorted(places, key=places.__getitem__)))
    named = meaning.built_in_variable(Column(texts.name, "text", texts))
    for code, variable in sorted(built_in().items(), key=lambda entry: entry[0] != named):
        if not variable.ordered:
            continue
        meant = {value: variable.match(value) for value in values}
        # Under another name, two values may fit by chance.
        if None not in meant.values() and (
            code == named or len({*meant.values()} - {NOT_KNOWN}) > 2
        ):
            order = [term.code.removeprefix(f"{code}:") for term in variable.terms(code)[1:]]
            return texts.replace_strict(meant).replace(NOT_KNOWN, None).cast(pl.Enum(order))
    for scale in SCALES:
        if set(map(fold, values)) <= set(scale):
            return in_order(texts, scale)
    return otherwise


def in_order(values: pl.Series, order: Sequence[str]) -> pl.Series:
    """An Enum of these values, in any letter case."""
    spelled = {fold(str(value)): str(value) for value in order}
    if values.dtype.is_numeric():
        raise InputError(f"The column '{values.name}' holds numbers, which have their own order.")
    texts = values.cast(pl.String)
    result = each(texts, lambda text: spelled.get(fold(text)))
    if unlisted := texts.count() - result.count():
        raise InputError(
            f"The order given for '{values.name}' lacks the values of {unlisted:,} of its rows."
        )
    return result.cast(pl.Enum(list(spelled.values()))).alias(values.name)
