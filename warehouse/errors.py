"""Errors that are shown without a traceback, each with its exit status."""

import difflib
from collections.abc import Iterable


class OncochartError(Exception):
    """The job could not be done."""

    exit_status = 1


class InputError(OncochartError, ValueError):
    """Wrong usage, or input that cannot be used."""

    exit_status = 2


class BusyError(OncochartError):
    """Another run holds the warehouse's lock."""

    exit_status = 75


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    spellings = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wrong.casefold(), spellings, n=1)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
