"""One entry of a source's `facts`, applied to a batch of rows."""

from collections.abc import Iterator
from dataclasses import astuple
from datetime import datetime

import polars as pl

from etl.config.fields import DateField, Field
from etl.config.parts import Fact, Tumour
from etl.config.source import Source
from etl.mapping import values, words
from etl.mapping.cells import Cells, as_id, each, is_marker
from etl.mapping.values import Columns
from etl.mapping.vocabulary import Subject, Vocabulary
from warehouse.ontology import systems

# i2b2's key needs a date. This one is never shifted, and `date_kind` says that it is no date.
UNDATED = datetime(1800, 1, 1)
SUBJECT_COLUMNS = {
    "concept": pl.String,
    "kind": pl.String,
    "target": pl.String,
    "cap": pl.Float64,
    "least": pl.Float64,
    "most": pl.Float64,
}


def map_facts(
    rows: Cells, source: Source, fact: Fact, vocabulary: Vocabulary
) -> Iterator[pl.DataFrame]:
    """Frames with i2b2's columns, the source's `visit` id, and a long value's `blob`."""
    shared = (source.date, source.visit, *(source.tumour.fields() if source.tumour else ()))
    used = [name for field in (*fact.fields(), *shared) if field for name in field.columns()]
    rows = rows.only([*used, *fact.where]).where(fact.where)
    if fact.systems:
        named = rows.text(fact.systems).fill_null("")
        for system in named.unique().sort():
            own = fact.model_copy(update={"system": system, "systems": None, "where": {}})
            yield from map_facts(
                rows.part(rows.frame.filter(named == system)), source, own, vocabulary
            )
        return
    cells = _with_subject(_with_value(rows, fact), fact, vocabulary)
    if fact.name or fact.role != "baseline":
        names = pl.DataFrame(
            {"code": cells.frame["concept"], "name": cells.text(fact.name).str.head(200)}
        )
        for code, name in names.group_by("code").agg(pl.col("name").min()).rows():
            vocabulary.named.setdefault(code, (name, fact.role))
    shaped = values.classify(cells, fact)
    for shape in shaped["shape"].drop_nulls().unique().sort():
        part = cells.part(shaped.filter(pl.col("shape") == shape))
        if shape == values.NUMBER:
            value = values.number_columns(part, fact)
        elif shape == values.TEXT:
            value = values.text_columns(part, fact, vocabulary)
        elif shape == values.BLOB:
            value = {
                "concept_cd": pl.col("concept"),
                "valtype_cd": pl.lit("B"),
                "blob": pl.col("text"),
            }
        else:
            value = {"concept_cd": _event(part, fact, vocabulary)}
        context = context_columns(part, source, fact.date, fact.end, fact.tumour)
        if fact.value and fact.value.split:
            context["tumour_number"] = pl.col("position")
        yield part.result(**value, **context, **_details(part, fact)).drop_nulls("concept_cd")


def context_columns(
    cells: Cells,
    source: Source,
    date: DateField | None = None,
    end: DateField | None = None,
    tumour: Tumour | None = None,
) -> Columns:
    """When, in which visit, and of which tumour."""
    start, kind = cells.date(date or source.date)
    columns: Columns = {"start_date": start.fill_null(UNDATED), "date_kind": kind}
    if end:
        finish, its_kind = cells.date(end, may_be_planned=True)
        columns["end_date"] = pl.when(its_kind == kind).then(finish)
    if source.visit:
        columns["visit"] = cells.id(source.visit)
    if tumour := tumour or source.tumour:
        named = cells.text(tumour.site)
        site = named.str.to_uppercase().str.extract(r"^(C\d\d)")
        cells.unknown(site.is_null() & named.is_not_null(), tumour.site, named)
        columns["tumour_site"] = site
        columns["tumour_side"] = cells.choice(tumour.side, words.SIDE)
        columns["tumour_episode"] = cells.choice(tumour.episode, words.EPISODE)
        columns["tumour_number"] = cells.number(tumour.number, 0, 1000).cast(pl.Int16)
    return columns


def _details(cells: Cells, fact: Fact) -> Columns:
    columns: Columns = {}
    if fact.flag:
        columns["valueflag_cd"] = cells.choice(fact.flag, words.FLAG)
    if fact.modifier:
        columns["modifier_cd"] = cells.text(fact.modifier, longest=100)
    if fact.instance:
        columns["instance_num"] = cells.number(fact.instance, 0, 1e9).cast(pl.Int32)
    return columns


def _with_value(cells: Cells, fact: Fact) -> Cells:
    frame = cells.frame.with_columns(text=cells.text(fact.value))
    if fact.value and fact.value.split:
        items = pl.col("text").str.split(fact.value.split)
        frame = (
            frame.drop_nulls("text")
            .with_columns(
                text=items, position=pl.int_ranges(1, items.list.len() + 1, dtype=pl.Int16)
            )
            .explode("text", "position")
            .with_columns(pl.col("text").str.strip_chars().replace("", None))
        )
    return cells.part(frame)


def _with_subject(cells: Cells, fact: Fact, vocabulary: Vocabulary) -> Cells:
    if fact.code is None:
        subject = vocabulary.variable(fact.variable or "")
        constants = zip(astuple(subject), SUBJECT_COLUMNS.items(), strict=True)
        columns = [pl.lit(value, kind).alias(name) for value, (name, kind) in constants]
        return cells.part(cells.frame.with_columns(columns))
    codes, stated = (
        as_id(cells.text(fact.code)),
        cells.text(fact.code.model_copy(update={"map": {}})),
    )
    cells.reject(
        stated.is_null() & cells.frame["text"].is_not_null(), fact.code, "a value with no code"
    )
    if fact.code.map and not fact.system:  # The map is the list of what may reach researchers.
        listed = codes.is_in([*fact.code.map.values(), *vocabulary.variables])
        cells.unknown(~listed & ~is_marker(codes), fact.code, codes)
        codes = pl.select(pl.when(listed).then(codes)).to_series()
    distinct = codes.drop_nulls().unique().to_list()
    if fact.system == systems.DRUG:
        subjects = _drugs(cells, fact.code, codes, vocabulary)
    else:
        found = vocabulary.subjects(fact.system, distinct, fact.known_codes_only)
        subjects = [(text, one) for text, one in zip(distinct, found, strict=True) if one]
        wrong = [
            t
            for t, one in zip(distinct, found, strict=True)
            if not (one or t.lower() in words.MISSING)
        ]
        if wrong:
            kind = (
                f"an {fact.system} code"
                if fact.system.startswith("ICD")
                else "a code of at most 50 characters"
            )
            reason = "not a code in the dictionary" if fact.known_codes_only else f"not {kind}"
            cells.reject(codes.is_in(wrong), fact.code, reason)
    table = pl.DataFrame(
        [(text, *astuple(one)) for text, one in subjects],
        {"code": pl.String, **SUBJECT_COLUMNS},
        orient="row",
    )
    return cells.part(
        cells.frame.with_columns(code=codes).join(table, "code", maintain_order="left")
    )


def _drugs(
    cells: Cells, field: Field, names: pl.Series, vocabulary: Vocabulary
) -> list[tuple[str, Subject]]:
    read = {
        name: vocabulary.drugs(name)
        for name in names.drop_nulls().unique()
        if name.lower() not in (*words.MISSING, "none")
    }
    doubtful = [name for name, (_, understood) in read.items() if not understood]
    cells.unknown(names.is_in(doubtful), field, names)
    return [(name, Subject(code)) for name, (codes, _) in read.items() for code in codes]


def _event(cells: Cells, fact: Fact, vocabulary: Vocabulary) -> pl.Series:
    """The event's concept; another if it is denied or doubted; null if the answer is unknown."""
    frame = cells.frame
    if fact.assertion:
        assertion = cells.choice(fact.assertion, words.ASSERTION, strict=True).fill_null("asserted")
    elif fact.value:
        meanings = {"yes": "asserted", "no": "negated", None: None}
        assertion = each(
            frame["text"].fill_null("yes"), lambda text: meanings[words.YES_NO.get(text.lower())]
        )
        strange = assertion.is_null() & ~frame["text"].str.to_lowercase().is_in(words.MISSING)
        cells.unknown(strange, fact.value, frame["text"])
        if fact.code:
            cells.reject(strange, fact.value, "a value on a code that takes none")
    else:
        return frame["concept"]
    concepts = pl.select(pl.when(assertion.is_not_null()).then(frame["concept"])).to_series()
    for kind in ("negated", "uncertain"):
        which = (assertion == kind).arg_true()
        qualified = each(concepts.gather(which), lambda code: vocabulary.qualify(code, kind))  # noqa: B023
        concepts = concepts.scatter(which, qualified) if len(which) else concepts
    return concepts
