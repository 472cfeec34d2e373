"""A feed of HL7 v2 messages or FHIR resources, written out as ordinary sources: one for each part.

`etl/messages` reads the files once, into rows with the columns that are named here.
"""

from typing import Any

from warehouse.errors import InputError

FORMATS = ("hl7", "fhir")
# The part whose source has the feed's own name, and counts its unreadable messages.
MAIN = "facts"
# The keys of a feed that are for its reader, or for all of its sources.
SHARED = ("path", "format", "encoding", "authority", "authorities", "codes", "training")
# The US Office of Management and Budget's categories, by their CDC codes.
RACES = {
    "1002-5": "American Indian or Alaska Native",
    "2028-9": "Asian",
    "2054-5": "Black or African American",
    "2076-8": "Native Hawaiian or Other Pacific Islander",
    "2106-3": "White",
    "2131-1": "Other",
}
# HL7's table 0487, and SNOMED CT.
MATERIALS = {
    code: material
    for material, codes in {
        "blood": "BLD BLDV BLDA WB 119297000 122555007 258580003",
        "serum": "SER 119364003",
        "plasma": "PLAS 119361006",
        "tissue": "TISS BX 119376003",
        "tumour tissue": "TUMOR 258435002",
        "bone marrow": "MAR 119359002",
        "urine": "UR 122575003",
        "stool": "STL 119339001",
        "saliva": "SAL 119342007",
        "cerebrospinal fluid": "CSF 258450006",
    }.items()
    for code in codes.split()
}
EVERY_PART = {
    "mode": "changes",
    "decimal": ".",
    "key": "group",
    "patient": "record",
    "issuer": "issuer",
    "deleted": "nobodys",
}
CODED = {"code": "code", "systems": "system"}
VALUED = CODED | {"value": "value", "unit": "unit", "flag": "flag"}
PARTS: dict[str, dict[str, Any]] = {
    "merges": {"merges": {"into": "into", "issuer": "into_issuer"}},
    "consent": {"consent": {"status": "status", "date": "date"}},
    "patients": {
        "patients": {
            "sex": "sex",
            "race": {"column": "race", "map": RACES},
            "birth_date": "born",
            "death_date": "died",
            "vital_status": "vital",
        }
    },
    "visits": {"visit": "visit", "visits": {"start": "date", "end": "end", "type": "type"}},
    MAIN: {
        "visit": "visit",
        "date": "date",
        "facts": [
            CODED
            | {
                "assertion": "assertion",
                "end": "end",
                "role": "diagnosis",
                "where": {"kind": ["diagnosis"]},
            },
            CODED
            | {
                "assertion": "assertion",
                "end": "end",
                "role": "treatment",
                "where": {"kind": ["treatment"]},
            },
            VALUED | {"where": {"kind": ["result"]}},
            VALUED | {"as_text": True, "where": {"kind": ["text"]}},
        ],
    },
    "reports": {"visit": "visit", "date": "date", "reports": {"text": "text", "id": "id"}},
    "specimens": {
        "specimens": {
            "barcode": "barcode",
            "parent": "parent",
            "material": {"column": "material", "map": MATERIALS},
            "amount": "amount",
            "unit": "unit",
            "availability": "availability",
            "collected": "date",
        }
    },
}


def name_of(feed: str, part: str) -> str:
    return feed if part == MAIN else f"{feed}_{part}"


def sources(name: str, settings: dict[str, Any], holds_consent: bool) -> dict[str, dict[str, Any]]:
    """Any other key of the feed stays on its main source, where a wrong one is reported once."""
    shared = {key: settings[key] for key in SHARED if key in settings}
    found = {
        part: EVERY_PART | own | shared | {"part": part, "feed": name}
        for part, own in PARTS.items()
        if part != "consent" or holds_consent
    }
    rest = {key: value for key, value in settings.items() if key not in SHARED}
    if isinstance(rest.get("reports"), dict):
        found["reports"]["reports"] = rest.pop("reports") | PARTS["reports"]["reports"]
    if isinstance(rest.get("materials"), dict):
        material = {"column": "material", "map": MATERIALS | rest.pop("materials")}
        found["specimens"]["specimens"] = PARTS["specimens"]["specimens"] | {"material": material}
    # `decimal` may have come from `[defaults]`, where it is meant for tables.
    for key in sorted(rest.keys() & found[MAIN].keys() - {"decimal"}):
        if rest[key] != found[MAIN][key]:
            raise InputError(
                f"`sources.{name}.{key}` cannot be set: a feed is a stream of changes, "
                "and its mapping is built in."
            )
    found[MAIN] = rest | found[MAIN]
    return {name_of(name, part): source for part, source in found.items()}
