"""Values as JSON can hold them, and values and names as a person reads them."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Decimal):
        value = int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no word for it
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, memoryview):
        return value.hex()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def cell(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    value = value if isinstance(value, float) else plain(value)
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1 else f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else CONTROL.sub(" ", str(value))


def unambiguous(names: Mapping[str, str]) -> dict[str, str]:
    """Each code's name. Codes that would share one stay as they are."""
    uses = Counter(names.values())
    return {code: name if uses[name] == 1 else code for code, name in names.items()}


def description_of(items: list[str]) -> dict[str, list[str]]:
    """A new patient, from items such as age=54, C50.4 and "no E11"."""
    description: dict[str, list[str]] = {}
    for item in items:
        name, equals, value = item.partition("=")
        if not equals:
            first, _, rest = item.strip().partition(" ")
            name, value = ("ruled out", rest) if first.lower() in ("no", "not") else ("has", item)
        description.setdefault(name.strip(), []).append(value)
    return description
