"""From a cohort's definition as it was written to the query that it stands for."""

from warehouse import queries, saved
from warehouse.cohort.model import Criterion, Level, Query, Same, Saved
from warehouse.cohort.sets import Patients
from warehouse.database import Database
from warehouse.errors import InputError, suggestion
from warehouse.saved import Definition
from warehouse.session import Session

DEEPEST = 20


def of_xml(xml: str | bytes) -> Definition:
    """Only the query itself is kept: the message around it may hold a password."""
    from xml.etree.ElementTree import tostring

    from warehouse.cohort.i2b2.definition import definition_in

    return Definition("i2b2", tostring(definition_in(xml), encoding="unicode").strip())


def read(
    session: Session,
    definition: Definition,
    steward: Database | None,
    discreet: bool = False,
    depth: int = 0,
) -> Query:
    """`steward` lets criteria on the text of reports be answered."""
    if definition.kind == "expression":
        from warehouse.cohort.language.parser import parse

        return parse(session, definition.text, discreet)
    from warehouse.cohort.i2b2.definition import Reader, definition_in

    def rerun(number: int) -> Criterion:
        found = session.rows(
            "SELECT name, request_xml, expression FROM qt_query_master WHERE query_master_id = %s",
            [number],
        )
        if not found:
            raise InputError(f"The warehouse has no saved query with masterid {number}.")
        if depth >= DEEPEST:
            raise InputError(f"The saved query with masterid {number} refers to itself.")
        ((name, xml, expression),) = found
        if not xml and not expression:
            saved.check_exists(session, name)
            return Saved(name)
        inner = Definition("i2b2", xml) if xml else Definition("expression", expression)
        query = read(session, inner, steward, discreet, depth + 1)
        reader.notes += query.notes
        # An i2b2 query brings its own timing: under SAMEVISIT, one of visits joins by visit.
        return query.criterion if xml else Same(Level.PATIENT, query.criterion)

    reader = Reader(session, lambda words: _reports_with(steward, words), rerun)
    return reader.query(definition_in(definition.text))


def patients(session: Session, cohort: str) -> Patients:
    """The members of the cohort that is saved under this name, or else of this expression."""
    from warehouse.cohort.engine import Engine

    names = session.column("SELECT name FROM saved_cohort")
    if cohort in names:
        saved.check_exists(session, cohort)
        return Engine(session).patients(Saved(cohort))
    try:
        query = read(session, Definition("expression", cohort), None)
    except InputError as error:
        raise InputError(
            f"No cohort is saved as '{cohort}'.{suggestion(cohort, names)} As an expression: {error}"
        ) from None
    return Engine(session).patients(query.criterion)


def _reports_with(steward: Database | None, tsquery: str) -> tuple[int, ...]:
    """This alone runs as the steward, so that nothing from an ontology ever does."""
    if steward is None or not steward.is_steward:
        raise InputError("Only the steward may ask about the text of reports.")
    with steward.steward() as session:
        found = queries.run(
            session,
            """SELECT row_num FROM identity.report
               WHERE to_tsvector('english', text) @@ to_tsquery('english', %s)""",
            [tsquery],
        )
    return tuple(row[0] for row in found.rows)
