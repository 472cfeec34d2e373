"""The one way in for users who may see only counts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from oncochart import browsing
from oncochart.cohorts import ATTRITION, BREAKDOWN, counted, definition_of
from warehouse import audit
from warehouse.cohort import definitions, reasons, tallies
from warehouse.cohort.masking import BluntEngine, mask_for
from warehouse.cohort.model import Dimension, Facts, Lookup, walk
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.ontology.search import UnknownTermError


def masked_counts(
    database: Database,
    user: str,
    query: str | None,
    by: Sequence[str],
    search: str | None,
    under: str | None,
) -> dict[str, Any]:
    if query is not None and not isinstance(query, str):
        raise InputError("The query must be text: an expression, or i2b2's XML.")
    answer: dict[str, Any] = {}
    with _without_candidates(), database.snapshot() as session:
        engine = BluntEngine(session)
        mask = mask_for(str(session.value("SELECT noise_key FROM warehouse_state")).encode())
        if query is not None:
            read = definitions.read(session, definition_of(query), None, discreet=True)
            if any(map(_names_a_patient, walk(read.criterion))):
                raise InputError("Masked counts cannot be asked about a single patient or visit.")
            try:
                patients = engine.patients(read.criterion)
            except InputError:  # the server's message may quote a value
                raise InputError("The query could not be run.") from None
            notes = [
                reasons.SOME_SKIPPED if note.startswith(reasons.SKIPPED) else note
                for note in reasons.date_notes(engine, read.criterion)
            ]
            breakdowns = counted(
                [
                    row
                    for one in ([by] if isinstance(by, str) else by)
                    for row in tallies.breakdown(engine, patients, one)
                ],
                BREAKDOWN,
                mask,
            )
            answer |= {
                "count": mask(patients),
                "notes": read.notes + notes,
                "attrition": counted(tallies.attrition(engine, read), ATTRITION, mask).records(),
                "breakdowns": breakdowns.records(),
            }
        if search is not None or under is not None:
            terms = (
                browsing.search(engine, search, 50)
                if search is not None
                else browsing.tree(engine, under or None, 1)
            )
            answer["terms"] = counted(
                [term for term in terms if len(term["patients"])], browsing.COLUMNS, mask
            ).records()
        audit.record(
            session, "masked count", query or search or under or "all terms", on_behalf_of=user
        )
    return answer


@contextmanager
def _without_candidates() -> Iterator[None]:
    """A term is in the ontology because a patient has it, so a list of near ones would tell."""
    try:
        yield
    except UnknownTermError as error:
        raise InputError(error.statement) from None


def _names_a_patient(criterion: Any) -> bool:
    term = (
        criterion.lookup
        if isinstance(criterion, Dimension)
        else criterion.subject
        if isinstance(criterion, Facts)
        else None
    )
    return isinstance(term, Lookup) and bool(
        re.search(r"\b(?:patient|encounter)_num = \d", term.condition)
    )
