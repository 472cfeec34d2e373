"""Errors that are shown without a traceback, each with its exit status."""

import difflib
import traceback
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


class OvertimeError(OncochartError):
    def __init__(self) -> None:
        super().__init__(
            "The query was cancelled, as it ran past the time limit. Try again, narrow it, or run "
            "it from the command line."
        )


def suggestion(wrong: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    spellings = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(wrong.casefold(), spellings, n=1, cutoff=likeness)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""


def fault(error: BaseException) -> str:
    """Where an unforeseen error arose. Its own message may quote a patient's data."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"A fault in the program: {type(error).__name__} at {frame.filename}:{frame.lineno}. "
        "Set ONCOCHART_DEBUG=1 to see all of it, which may show patients' data."
    )
