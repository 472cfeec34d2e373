"""Recognises, by its name and its columns, a table of consent, of visits or of specimens."""

import re
from typing import Any

import polars as pl

from etl.draft import meaning
from etl.draft.identifiers import words
from etl.draft.sheet import Column

# For each part: the table's name, and each field's column. The first field must be there.
PARTS = {
    "consent": (
        r"consent",
        {"status": r"consent(?:ed)?|decision|status|answer", "date": r".*(?:date|signed).*"},
    ),
    "visits": (
        r"visit|encounter|admission",
        {
            "id": r"(?:(?:visit|encounter|admission) ?)?id",
            "end": r"(?:end|stop|discharged?)(?: date)?",
            "type": r"(?:visit |case |encounter ?)?(?:class|type)",
        },
    ),
    "specimens": (
        r"specimen|sample|biobank|aliquot",
        {
            "barcode": r"barcode|(?:specimen|sample|aliquot) (?:id|barcode)",
            "parent": r"parent(?: barcode| id)?",
            "level": r"level",
            "material": r"material|(?:sample|specimen) type",
            "preservation": r"preservation",
            "amount": r"amount|quantity",
            "unit": r"units?",
            "availability": r"status|availability",
        },
    ),
}
LISTED = ("material", "preservation")


def other_parts(
    table: str, source: dict[str, Any], columns: dict[str, Column], ids: pl.Series, least: int
) -> dict[str, Any]:
    """The settings for such a part. The columns that it uses are taken out of `columns`."""
    for part, (named, patterns) in PARTS.items():
        found: dict[str, Any] = {
            key: name
            for key, pattern in patterns.items()
            for name in reversed(columns)
            if re.fullmatch(pattern, words(name))
        }
        if part == "visits" and "visit" in source:
            found["id"] = source["visit"]
        if not re.search(named, table) or next(iter(patterns)) not in found:
            continue
        for key, name in list(found.items()):
            column = columns.pop(name, None)
            if key in LISTED and column:
                found[key] = {
                    "column": name,
                    "values": [
                        v for v in meaning.shared_values(column, ids, least) if len(v) <= 50
                    ],
                }
                if not found[key]["values"]:
                    del found[key]
        if part == "consent" and "date" in source:
            found.setdefault("date", source["date"])
        return {"visit": found.pop("id"), part: found} if part == "visits" else {part: found}
    return {}
