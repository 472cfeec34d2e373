"""The spans of time that researchers ask for, in days.

They are never counted on the calendar: there, a month's length would depend on the patient's secret
date shift, and the same question would have another answer in each warehouse.
"""

from collections.abc import Callable, Iterable
from datetime import date

DAYS, MONTHS = {"day": 1, "week": 7}, {"month": 1, "year": 12}
UNITS = (*DAYS, *MONTHS)


def days_in(amount: int, unit: str, pick: Callable[[Iterable[int]], int] = max) -> int:
    """The most days, or with `min` the fewest, that so many months or years can have."""
    if unit in DAYS:
        return amount * DAYS[unit]
    leaps, months = divmod(amount * MONTHS[unit], 48)
    return leaps * 1461 + pick(_first_day(one + months) - _first_day(one) for one in range(48))


def _first_day(month: int) -> int:
    return date(2000 + month // 12, 1 + month % 12, 1).toordinal()
