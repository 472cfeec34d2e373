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
    "prostate_volume_ml": "PROSTATE_VOLUME",
    "psa": "PSA",
    "psa_density": "PSA_DENSITY",
    "epe": "MRI_EPE",
    "svi": "MRI_SVI",
    "predicted": "PIRADS_PREDICTED",
    "lesion": "MRI_LESION",
}
# The unit of each number that a report gives in one.
UNITS = {"size_mm": "mm", "prostate_volume_ml": "mL", "psa": "ng/mL"}
# What is said of a lesion is in modifiers of its instance. Those with no value are CODE:value.
LESION_SIZE = "SIZE"
MODIFIERS = {
    LESION_SIZE: "Size",
    **{f"SIDE:{side}": side.capitalize() for side in ("left", "right", "bilateral", "midline")},
    **{
        f"ZONE:{zone}": f"{zone.capitalize()} zone"
        for zone in ("peripheral", "transition", "central")
    },
    "ZONE:anterior": "Anterior fibromuscular stroma",
    **{"LEVEL:base": "Base", "LEVEL:mid": "Mid gland", "LEVEL:apex": "Apex"},
}
# A lesion's instance number is its row's number and then two digits of its own, so that it is
# shared with no lesion of another report of that day.
LESIONS_A_ROW, ROWS = 100, 21_000_000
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
    "lesion": pl.Int32,
    "modifier_cd": pl.String,
    "size": pl.Float64,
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


def stored_answers(report: Report, predicted: tuple[int, float, int] | None = None) -> str:
    """The report's answers and lesions, and the first mention of each term in each sense, as JSON.
    `predicted` is a model's score, its probability, and the length of the text."""
    entries: dict[Any, tuple[Any, ...]] = {}
    for key, answer in report.answers.items():
        entries[key] = _entry(key, answer.value, answer)
    if predicted:
        score, probability, length = predicted
        how = f"predicted from the findings, with a probability of {probability:.2f}"
        entries["predicted"] = ("predicted", str(score), "asserted", 0, length, True, how)
    for number, lesion in enumerate(report.lesions, 1):
        parts = [("@", lesion.pirads), (LESION_SIZE, lesion.size_mm)]
        for code, places in (
            ("SIDE", [lesion.side]),
            ("ZONE", lesion.zones),
            ("LEVEL", lesion.levels),
        ):
            parts += [(f"{code}:{place.value}", place) for place in places if place]
        for modifier, part in parts:
            if part:
                size = part.value if modifier == LESION_SIZE else None
                entries[number, modifier] = (
                    *_entry("lesion", lesion.pirads.value, part),
                    number,
                    modifier,
                    size,
                )
    for found in report.findings:
        sense: str = found.assertion
        if found.relative or found.historical:  # that a relative does not have it is of no use
            sense = ("family" if found.relative else "historical") if sense == "asserted" else ""
        if found.kind == "term" and sense and found.ignored in (None, "history"):
            entry = ("term", str(found.value), sense, found.start, found.end, False, None)
            entries.setdefault(entry[:3], entry)
    return json.dumps([dict(zip(ANSWER, entry, strict=False)) for entry in entries.values()])


def _entry(key: str, value: object, evidence: Answer) -> tuple[Any, ...]:
    return (
        key,
        str(value),
        "asserted",
        evidence.start,
        evidence.end,
        evidence.derived,
        derivation(evidence),
    )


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
    facts = answers.join(pl.DataFrame(meanings, FACT, orient="row"), which).drop(which)
    own_row, sized = pl.col("modifier_cd").fill_null("@") == "@", pl.col("size").is_not_null()
    return facts.with_columns(
        instance_num=(pl.col("row_num") % ROWS * LESIONS_A_ROW + pl.col("lesion")).cast(pl.Int32),
        valtype_cd=pl.when(own_row).then("valtype_cd").when(sized).then(pl.lit("N")),
        tval_char=pl.when(own_row).then("tval_char").when(sized).then(pl.lit("E")),
        nval_num=pl.coalesce("size", "nval_num"),
        units_cd=pl.when(sized).then(pl.lit("mm")).otherwise("units_cd"),
    ).drop("lesion", "size")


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
        sense = {"absent": "negated", "uncertain": "uncertain"}.get(text)
        return vocabulary.qualify(code, sense) if sense else code, *no_value
    if variable.type == "number":
        scale = units.factor(UNITS[key], variable.unit or UNITS[key]) if key in UNITS else 1
        return code, "N", "E", float(text) * (scale or 1), variable.unit
    concept, value, _, listed, _ = read_text(code, text, variable)
    return (concept, "T", value, None, None) if listed else None
