"""i2b2-etl's concept and fact files, written out as two ordinary sources."""

from typing import Any

# i2b2-etl finds its files by the end of their names. Its other date form is DD/MM/YY.
CONCEPTS = {
    "optional": ["name"],
    "concepts": {"code": "code", "path": "path", "type": "type", "name": "name"},
}
FACTS = {
    "patient": "mrn",
    "date": "start-date",
    "date_order": "day-first",
    "visit": {"column": "encounterid", "map": {"0": ""}},
    "optional": ["value", "encounterid", "modifiercd", "instancenum", "unitcd"],
    "patients": {},
    "facts": [
        {
            "code": "code",
            "known_codes_only": True,
            "value": "value",
            "unit": "unitcd",
            "modifier": "modifiercd",
            "instance": "instancenum",
        }
    ],
}


def sources(name: str, settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    shared = {key: value for key, value in settings.items() if key != "format"}
    folder = shared.pop("path", ".")
    return {
        f"{name}_concepts": CONCEPTS | shared | {"path": f"{folder}/*concepts.csv"},
        name: FACTS | shared | {"path": f"{folder}/*facts.csv"},
    }
