"""What was read from reports, as facts."""

import json
from typing import Any

import polars as pl

from etl.mapping.values import read_text
from etl.mapping.vocabulary import Vocabulary
from nlp.report import CATEGORIES, Answer, Report
from warehouse import units
from warehouse.ontology import systems

# The key of a report's answer -> its variable.
VARIABLES = {
    **{key: key for key in CATEGORIES},
    **{
        key: key.upper()
        for key in (
            *("stage", "grade", "nodes_positive", "nodes_examined", "margins", "lvi", "pni"),
            *("er", "er_percent", "pr", "pr_percent", "her2_ihc", "her2_ish", "her2", "ki67"),
            *("subtype", "gleason", "grade_group", "pirads"),
        )
    },
    "size_mm": "TUMOUR_SIZE",
}
# These say which tumour the other answers are about.
TUMOUR = {"site": "tumour_site", "side": "tumour_side"}
ANSWER = {
    "key": pl.String,
    "text": pl.String,
    "assertion": pl.String,
    "span_start": pl.Int32,
    "span_end": pl.Int32,
    "derived": pl.Boolean,
    "derivation": pl.String,
}
FACT = {
    **dict.fromkeys(
        ("key", "text", "assertion", "concept_cd", "valtype_cd", "tval_char"), pl.String
    ),
    "nval_num": pl.Float64,
    "units_cd": pl.String,
}


def derivation(answer: Answer) -> str | None:
    edition = [f"AJCC edition {answer.edition}"] if answer.edition else []
    return "; ".join([*edition, *(f"assumed {what}" for what in answer.assumed)]) or None


def stored_answers(report: Report) -> str:
    """The report's answers, and the first mention of each term in each sense, as JSON."""
    entries: dict[Any, tuple[Any, ...]] = {}
    for key, answer in report.answers.items():
        how = derivation(answer)
        entries[key] = (
            key,
            str(answer.value),
            "asserted",
            answer.start,
            answer.end,
            answer.derived,
            how,
        )
    for found in report.findings:
        sense: str = found.assertion
        if found.relative or found.historical:  # that a relative does not have it is of no use
            sense = ("family" if found.relative else "historical") if sense == "asserted" else ""
        if found.kind == "term" and sense and found.ignored in (None, "history"):
            entry = ("term", str(found.value), sense, found.start, found.end, False, None)
            entries.setdefault(entry[:3], entry)
    return json.dumps([dict(zip(ANSWER, entry, strict=True)) for entry in entries.values()])


def map_findings(reports: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """`reports` has the facts' shared columns, and `answers` from `stored_answers`."""
    answers = (
        reports.with_columns(pl.col("answers").str.json_decode(pl.List(pl.Struct(ANSWER))))
        .explode("answers")
        .unnest("answers")
        .drop_nulls("key")
    )
    for key, column in TUMOUR.items():  # what the source says of the tumour comes first
        read = pl.when(pl.col("key") == key).then("text").max().over("row_num")
        answers = answers.with_columns(pl.coalesce(pl.col(f"^{column}$"), read).alias(column))
    which = list(FACT)[:3]
    meanings = [
        (*one, *fact)
        for one in answers.select(which).unique().rows()
        if (fact := _fact(vocabulary, *one))
    ]
    return answers.join(pl.DataFrame(meanings, FACT, orient="row"), which).drop(which)


def _fact(vocabulary: Vocabulary, key: str, text: str, assertion: str) -> tuple[Any, ...] | None:
    """The concept, and i2b2's columns for its value."""
    no_value = (None,) * 4
    if key == "term":
        return text if assertion == "asserted" else vocabulary.qualify(text, assertion), *no_value
    if key == "histology":
        (subject,) = vocabulary.subjects(systems.ICDO3, [text], known_only=False)
        return (subject.concept, *no_value) if subject else None
    if key not in VARIABLES:
        return None
    code = VARIABLES[key]
    variable = vocabulary.variables[code]
    if variable.type == "event":
        return code if text == "present" else vocabulary.qualify(code, "negated"), *no_value
    if variable.type == "number":
        scale = units.factor("mm", variable.unit or "mm") if key == "size_mm" else 1
        return code, "N", "E", float(text) * (scale or 1), variable.unit
    concept, value, _, listed, _ = read_text(code, text, variable)
    return (concept, "T", value, None, None) if listed else None
