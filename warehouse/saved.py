"""Saved cohorts, which are i2b2's patient sets."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from warehouse import queries
from warehouse.errors import InputError, suggestion
from warehouse.session import Session


@dataclass(frozen=True)
class Definition:
    """A cohort as it was written."""

    kind: Literal["expression", "i2b2", "sql"]
    text: str


def save(
    session: Session,
    name: str,
    patients: Collection[int],
    statement: str | None,
    definition: Definition | None = None,
) -> int:
    members = "{" + ",".join(map(str, patients)) + "}"
    written = {definition.kind: definition.text} if definition else {}
    arguments = [name, members, statement, written.get("expression"), written.get("i2b2")]
    return int(session.value("SELECT save_cohort(%s, %s, %s, %s, %s)", arguments))


def listing(session: Session) -> queries.Rows:
    return queries.fetch(
        session,
        """SELECT name, patients, date_trunc('second', saved) AS saved, masterid, kind,
                  CASE WHEN kind <> 'i2b2' THEN definition END AS definition, owner
           FROM saved_cohort ORDER BY name""",
    )


def check_exists(session: Session, name: str, with_members: bool = True) -> None:
    sets = dict(session.rows("SELECT name, result_instance_id FROM saved_cohort"))
    if name not in sets:
        raise InputError(f"No cohort is saved as '{name}'.{suggestion(name, sets)}")
    if with_members and sets[name] is None:
        raise InputError(f"The query '{name}' has not been run here. Use: oncochart saved refresh")


def members(session: Session, name: str) -> list[int]:
    check_exists(session, name)
    query = "SELECT DISTINCT patient_num FROM cohort_member WHERE cohort = %s ORDER BY 1"
    return session.column(query, [name])


def definition(session: Session, name: str) -> Definition:
    check_exists(session, name, with_members=False)
    ((kind, text),) = session.rows(
        "SELECT kind, definition FROM saved_cohort WHERE name = %s", [name]
    )
    if not text:
        raise InputError(f"The cohort '{name}' is a list of patients, with no definition to run.")
    return Definition(kind, text)


def delete(session: Session, name: str) -> None:
    check_exists(session, name, with_members=False)
    session.execute("SELECT delete_cohort(%s)", [name])
