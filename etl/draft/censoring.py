"""Finds the columns that are times to an event, and for each the column that says if it came."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from etl.draft.identifiers import words
from etl.draft.meaning import vital
from etl.draft.sheet import Column
from etl.mapping.words import YES_NO
from warehouse.ontology.terms import fold

SPAN = r"\b(?:time|days?|weeks?|months?|mos?|years?|yrs?)\b"
OVERALL = r"\b(?:(?:overall )?surv(?:ival)?|os|(?:last )?follow ?up|fu|death|last contact)\b"
ENDPOINT = (
    rf"{OVERALL}|\b(?:dfs|pfs|rfs|dss|dfi|pfi|efs|dmfs|ttp|tte|to event)\b"
    r"|\b(?:relapse|recurrence|disease|progression|event|metastasis) free\b"
    r"|\bto (?:relapse|recurrence|progression)\b"
)
SHARE = r"%|\b(?:rate|percent|pct|probability|predicted|age|year of)\b"
# Words that a time's name and its event's name need not share.
FILLER = rf"{SPAN}|\b(?:in|to|of|status|event|indicator|flag|free)\b"
DEATH = r"vital(?: status)?|death(?: event| status)?|died|dead|deceased"
# As in R's data sets.
BARE_TIME, BARE_EVENT = r"(?:fu|surv)?time", r"(?:fu)?stat(?:us)?|event"
RELAPSE = r"(?:relapse|recurrence)(?: free(?: survival)?)?(?: status)?"
RELAPSE_TIME = rf"(?:time to )?{RELAPSE}(?: time)?(?: in)? (days|months|years)"
OCCURRED = r"(not? )?(?:recurred|recurrence|relapsed?|progress(?:ed|ion)|event)(?: ?/ ?\w+)?"


def censored_times(frame: pl.DataFrame) -> dict[str, pl.Series | None]:
    """By its name and its values, each time's events; None where no one column plainly has them."""
    found = {}
    titles = {name: words(name) for name in frame.columns}
    for name, title in titles.items():
        if re.search(SHARE, title):
            continue
        bare = re.fullmatch(BARE_TIME, title)
        named = re.search(ENDPOINT, title) and (
            re.search(SPAN, title) or re.fullmatch(ENDPOINT, title)
        )
        column = frame[name]
        if (
            not (bare or named)
            or not column.dtype.is_numeric()
            or column.drop_nulls().n_unique() <= 2
        ):
            continue
        stem = _stem(title)
        general = not _stem(re.sub(OVERALL, "", title)) or bare
        few = [other for other in titles if frame[other].n_unique() <= 6 and other != name]
        same = [other for other in few if stem and _stem(titles[other]) == stem]
        for pattern in (DEATH, BARE_EVENT) if general else ():
            same = same or [other for other in few if re.fullmatch(pattern, titles[other])]
        # A column that is merely called "time" is censored only if it has such a companion.
        if same or title != "time":
            found[name] = events(frame[same[0]]) if len(same) == 1 else None
    return found


def recurrence(columns: Mapping[str, Column]) -> tuple[dict[str, Any], list[str]] | None:
    """The fact that a column of relapses and its column of times give, and their names."""
    for name, column in columns.items():
        if column.kind == "date" or not re.fullmatch(RELAPSE, words(name)):
            continue
        texts = column.items().unique().sort().head(10)
        meant = {text: _occurred(text) for text in texts}
        # "Yes" under "relapse free" says the opposite, and 1 may count a death.
        is_plain = "free" not in words(name) or texts.str.contains("(?i)recur|relaps").all()
        if not meant or None in meant.values() or not is_plain:
            continue
        answers = {text: "yes" if came else "no" for text, came in meant.items()}
        fact = {"variable": "RECURRENCE", "value": {"column": name, "map": answers}}
        for time, other in columns.items():
            if other.kind == "number" and (found := re.fullmatch(RELAPSE_TIME, words(time))):
                return fact | {"date": {"days": time, "unit": found[1]}}, [name, time]
        if words(name) not in ("relapse", "recurrence"):
            return fact, [name]
    return None


def events(column: pl.Series, value: object = None) -> pl.Series | None:
    """True where the column has `value` or, with none given, says yes, 1 or dead. None if unclear."""
    texts = column.fill_nan(None) if column.dtype.is_float() else column
    texts = texts.cast(pl.String).str.strip_suffix(".0")
    distinct = texts.drop_nulls().unique().to_list()
    wanted = fold(str(value)).removesuffix(".0")
    meant = {text: _occurred(text) if value is None else fold(text) == wanted for text in distinct}
    if None in meant.values() or (value is not None and True not in meant.values()):
        return None
    return texts.replace_strict(meant, default=None, return_dtype=pl.Boolean)


def _occurred(text: str) -> bool | None:
    # cBioPortal writes 1:DECEASED.
    text = re.sub(r"^([01]):.*", r"\1", fold(text))
    if answer := YES_NO.get(text) or vital(text):
        return answer in ("yes", "dead")
    found = re.fullmatch(OCCURRED, text)
    return not found[1] if found else False if text == "censored" else None


def _stem(title: str) -> list[str]:
    return re.sub(FILLER, " ", title).split()
