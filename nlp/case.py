"""What the caller knows of a report beyond its text."""

import datetime
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from nlp.errors import ReportError

_FIELDS = ("age", "site", "edition", "date")


@dataclass(frozen=True, slots=True)
class Case:
    """`site` is an ICD-O topography category ("C50") or a staging table's name ("breast")."""

    age: float | None = None
    site: str | None = None
    edition: int | None = None
    date: datetime.date | None = None


def case_from(context: Mapping[str, Any] | None) -> Case:
    """Checks the caller's values. Messages do not repeat them, since they are a patient's."""
    if context is None:
        return Case()
    if not isinstance(context, Mapping) or set(context) - set(_FIELDS):
        raise ReportError(f"a context must be a mapping with keys among {', '.join(_FIELDS)}")
    age, site, edition, date = map(context.get, _FIELDS)
    return Case(_age(age), _site(site), _edition(edition), _date(date))


def _age(age: Any) -> float | None:
    if age is None or age != age:  # A table's missing number is NaN.
        return None
    if isinstance(age, bool) or not isinstance(age, Real) or not 0 <= float(age) <= 130:
        raise ReportError("age must be a number of years from 0 to 130")
    return float(age)


def _site(site: Any) -> str | None:
    if site is None:
        return None
    if not isinstance(site, str):
        raise ReportError("site must be an ICD-O code such as C50, or a name such as breast")
    code = re.fullmatch(r"(C\d\d)(?:\.?\d{1,3})?", site.strip().upper())
    return code[1] if code else site.strip().lower() or None


def _edition(edition: Any) -> int | None:
    if edition is None:
        return None
    if number := re.fullmatch(r"([1-9])(?:st|nd|rd|th)?", str(edition).strip().lower()):
        return int(number[1])
    raise ReportError("edition must be the number of an AJCC edition, such as 7 or 8")


def _date(date: Any) -> datetime.date | None:
    if date is None:
        return None
    try:
        return datetime.date.fromisoformat(str(date)[:10])
    except ValueError:
        raise ReportError("date must be a date, or text such as 2019-03-31") from None
