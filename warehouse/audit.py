"""The log of who did what with patients' data."""

import os
import pwd

from warehouse import queries
from warehouse.session import Session


def record(
    session: Session,
    action: str,
    detail: str | None,
    rows: int | None = None,
    on_behalf_of: str | None = None,
) -> None:
    on_behalf_of = on_behalf_of or session.service.user
    who = f"{_account()} for {on_behalf_of}" if on_behalf_of else _account()
    session.execute("SELECT log_access(%s, %s, %s, %s)", [who, action, detail, rows])


def entries(session: Session, most: int) -> queries.Rows:
    return queries.fetch(
        session,
        """SELECT date_trunc('second', at) AS at, who, action, row_count AS rows, detail
           FROM identity.audit ORDER BY audit_num DESC LIMIT %s""",
        [most],
    )


def _account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container may run under a number with no name
        return str(os.getuid())
