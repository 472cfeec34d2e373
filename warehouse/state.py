"""The version token, which tells whether what was built from the warehouse is still true."""

import shutil
from pathlib import Path

from warehouse.session import Session

INDEXES = "indexes"


def version(session: Session) -> str:
    return str(session.value("SELECT version FROM warehouse_state"))


def renew_version(session: Session) -> None:
    session.execute("UPDATE warehouse_state SET version = gen_random_uuid()")


def delete_indexes(home: Path) -> None:
    if (home / INDEXES).exists():
        shutil.rmtree(home / INDEXES)
