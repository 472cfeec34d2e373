"""Spots the columns that could identify a patient."""

import re

import polars as pl

from etl.draft.sheet import Column

NAMED_LIKE_ONE = re.compile(
    r"^(?:name|first|last|middle|prefix|suffix|maiden|initials|nome|state|country)$"
    r"|\b(?:first|last|family|given|maiden|middle|patient|full|pt|father|mother|sur|fore|nick) ?name"
    r"|\b(?:id|ids|uuid|guid|mrn|ssn|nhs|identifier|barcode|accession|passport|drivers?|licen[cs]e"
    r"|address|addr|street|city|town|county|zip|zipcode|postcode|postal|birthplace|lat|lon|latitude"
    r"|longitude|phone|telephone|tel|mobile|fax|email|mail|url|iban|insurance|policy|account|udi"
    r"|cognome|indirizzo|fiscale|kin|contact|doctor|physician|surgeon|pathologist|provider)\b"
    r"|\b(?:record|patient|hospital|case|chart|serial|social security) (?:no|nr|num|number)\b"
)
LOOKS_LIKE_ONE = (
    r"(?i)\S@\S+\.\S|^https?://|^[0-9a-f]{8}-[0-9a-f]{4}-|^\d{3}-\d\d-\d{4}$"
    r"|^\+\d[\d ()-]{7,}$|^\(?\d{3}\)?[ -]\d{3}[ -]\d{4}$|^0\d{4,}$"
)
FEWEST_TO_JUDGE = 3


def words(name: str) -> str:
    """A header as lower-case words: PatientID and patient_id are both "patient id"."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|%", parted.lower()))


def why_identifying(column: Column) -> str | None:
    if NAMED_LIKE_ONE.search(words(column.name)):
        return "its name suggests an identifier"
    texts = column.items()
    if column.kind == "date" or texts.is_empty():
        return None
    if texts.str.contains(LOOKS_LIKE_ONE).sum() > len(texts) / 10:
        return "its values look like identifiers"
    if column.kind == "number" and texts.str.contains(r"^[0-9]+$").all():
        distinct = texts.unique()
        lengths = distinct.str.len_bytes()
        if (lengths >= 7).all():
            return "its values look like identifiers"
        numbers = distinct.cast(pl.Float64).sort()
        all_differ = len(distinct) == len(texts) >= FEWEST_TO_JUDGE
        counts_rows = len(texts) >= 10 and numbers[0] <= 1 and numbers[-1] <= len(texts)
        if all_differ and (counts_rows or (lengths.n_unique() == 1 and lengths[0] >= 5)):
            return "its values look like serial numbers"
    return None
