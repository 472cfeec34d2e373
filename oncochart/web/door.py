"""Who is let in, and as what."""

import secrets
import time
from dataclasses import dataclass, field

from oncochart.api import Warehouse
from warehouse import accounts, audit
from warehouse.accounts import AGGREGATE, RESEARCHER, STEWARD
from warehouse.database import Database, format_url
from warehouse.service import Memory, Service

IDLE_SECONDS = 2 * 3600


@dataclass
class Visitor:
    """One who came by the printed link has no name."""

    name: str | None
    role: str
    database: Database
    password: str = field(default="", repr=False)
    seen: float = field(default_factory=time.monotonic)

    @property
    def warehouse(self) -> Warehouse:
        return Warehouse(self.database)


class Door:
    def __init__(self, database: Database, steward: bool, seconds: float) -> None:
        self.token = secrets.token_urlsafe(24)
        self._home, self._seconds, self._memory = database.home, seconds, Memory()
        self._visitors: dict[str, Visitor] = {}
        self._login = database.researcher_login()
        self._own = self._database(self._login, None)
        # Given the researcher's login alone, no page can reach identities by mistake.
        role, login = (STEWARD, database.steward_login()) if steward else (RESEARCHER, self._login)
        self._linked = role, self._database(login, "the workbench's link")

    def by_token(self, token: str) -> str | None:
        """The key to a new visit, if the token is right."""
        right = secrets.compare_digest(token.encode(), self.token.encode())
        return self._admit(Visitor(None, *self._linked)) if right else None

    def by_password(self, name: str, password: str) -> str | None:
        name, password = name.strip().lower(), password.strip()
        with self._own.snapshot() as session:
            role = accounts.role_of(session, name, password)
            # What was typed for a name may be a password.
            audit.record(session, "sign in" if role else "sign in refused", name if role else None)
            login = self._login | {"user": accounts.login_name(session, name), "password": password}
        if role is None:
            return None
        database = self._own if role == AGGREGATE else self._database(login, name)
        return self._admit(Visitor(name, role, database, password))

    def visitor(self, key: str) -> Visitor | None:
        """A user who was removed, or given a new password, is out at their next request."""
        visitor = self._visitors.get(key)
        if visitor and time.monotonic() - visitor.seen < IDLE_SECONDS and self._is_known(visitor):
            visitor.seen = time.monotonic()
            return visitor
        self.leave(key)
        return None

    def leave(self, key: str) -> None:
        self._visitors.pop(key, None)

    def _is_known(self, visitor: Visitor) -> bool:
        if visitor.name is None:
            return True
        with self._own.snapshot() as session:
            return accounts.role_of(session, visitor.name, visitor.password) == visitor.role

    def _admit(self, visitor: Visitor) -> str:
        for key, other in list(self._visitors.items()):
            if visitor.seen - other.seen > IDLE_SECONDS:
                self.leave(key)
            elif visitor.name and (other.name, other.password) == (visitor.name, visitor.password):
                visitor.database = other.database  # and so its connections
        self._visitors[key := secrets.token_urlsafe(32)] = visitor
        return key

    def _database(self, login: dict[str, str], user: str | None) -> Database:
        return Database(self._home, format_url(login), Service(user, self._seconds, self._memory))
