"""FHIR's data types."""

import re
from datetime import datetime
from typing import Any

from etl.messages.codes import Coding, Value
from etl.messages.fhir.files import Resource
from etl.messages.rows import Unreadable, on_the_clock

UCUM = "http://unitsofmeasure.org"
PARTIAL = re.compile(r"\d{4}(?:-\d\d)?")


def codings(concept: Resource | None) -> tuple[Coding, ...]:
    """A concept's `text` is typed by hand, and is never its name."""
    return tuple(
        Coding(str(one.get("code", "")), str(one.get("display", "")), str(one.get("system", "")))
        for one in (concept or {}).get("coding", ())
    )


def code(concept: Resource | None) -> str | None:
    return next((one.code for one in codings(concept)), None)


def spellings(concept: Resource) -> tuple[str, ...]:
    found = codings(concept)
    return tuple(
        filter(
            None, [*(one.name for one in found), concept.get("text"), *(one.code for one in found)]
        )
    )


def moment(text: str, element: str) -> datetime | None:
    """None for a year or a month alone."""
    try:
        # FHIR allows a leap second.
        return (
            None
            if PARTIAL.fullmatch(text)
            else datetime.fromisoformat(re.sub(r"(?<=T\d\d:\d\d):60", ":59", text))
        )
    except ValueError:
        raise Unreadable(f"{element} is not a date") from None


def date(owner: Resource, *paths: str) -> str | None:
    """Of the first of these elements that is there, such as "period.start"."""
    for path in paths:
        name, _, part = path.partition(".")
        if (text := owner.get(name)) and (text := text.get(part) if part else text):
            return on_the_clock(found) if (found := moment(text, path)) else None
    return None


def extension(owner: Resource, ending: str) -> Resource:
    return next((one for one in owner.get("extension", ()) if one["url"].endswith(ending)), {})


def unit(quantity: Resource) -> str | None:
    found = quantity.get("code") if quantity.get("system") == UCUM else None
    return found or quantity.get("unit") or quantity.get("code")


def value(owner: Resource) -> Value | None:
    """An observation's or a component's; None for a type that is not loaded."""
    if (quantity := owner.get("valueQuantity")) and "value" in quantity:
        return Value(
            (f"{quantity.get('comparator', '')}{_number(quantity['value'])}",), unit(quantity), True
        )
    if "valueInteger" in owner:
        return Value((_number(owner["valueInteger"]),), None, True)
    if found := spellings(owner.get("valueCodeableConcept", {})):
        return Value(found)
    if text := owner.get("valueString", "").strip():
        return Value((text,))
    if "valueBoolean" in owner:
        return Value(("yes" if owner["valueBoolean"] else "no",))
    low, high = (owner.get("valueRange", {}).get(end, {}) for end in ("low", "high"))
    ends = [_number(end["value"]) for end in (low, high) if "value" in end]
    if not ends:
        return None
    text = (
        "-".join(dict.fromkeys(ends))
        if len(ends) == 2
        else f"{'>=' if 'value' in low else '<='}{ends[0]}"
    )
    return Value((text,), unit(low) or unit(high), True)


def _number(given: Any) -> str:
    float(given)
    return str(given)
