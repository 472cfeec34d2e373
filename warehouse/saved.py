"""Saved cohorts, which are i2b2's patient sets."""

from collections.abc import Collection

from warehouse.errors import InputError, suggestion
from warehouse.session import Session


def save(session: Session, name: str, patients: Collection[int], statement: str | None) -> int:
    members = "{" + ",".join(map(str, patients)) + "}"
    return int(session.value("SELECT save_cohort(%s, %s, %s)", [name, members, statement]))


def check_exists(session: Session, name: str) -> None:
    names = session.column(
        "SELECT name FROM qt_query_master WHERE delete_flag IS DISTINCT FROM 'Y'"
    )
    if name not in names:
        raise InputError(f"No cohort is saved as '{name}'.{suggestion(name, names)}")


def members(session: Session, name: str) -> list[int]:
    check_exists(session, name)
    return session.column(
        "SELECT patient_num FROM cohort_member WHERE cohort = %s ORDER BY 1", [name]
    )
