"""Connections to one warehouse, as its steward or as a researcher."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import quote, urlencode

import psycopg2
from psycopg2.extensions import connection as Connection
from psycopg2.extensions import parse_dsn

import schema
from schema.access import role_name
from warehouse.errors import InputError, OncochartError
from warehouse.home import find_home
from warehouse.server.cluster import Cluster
from warehouse.service import Service
from warehouse.session import ONE_SNAPSHOT, Session, guarded

Login = dict[str, str]

RECOVERY_PATIENCE_SECONDS = 600
# What the code assumes of every session, whatever the server's or the environment's defaults.
SESSION_SETTINGS = """
SET search_path = public; SET DateStyle = 'ISO, YMD'; SET standard_conforming_strings = on
"""


class Database:
    """The private server in `home`, or the existing one at `url`. Nothing starts until it is used."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        url: str | None = None,
        service: Service | None = None,
    ) -> None:
        self.service = service or Service()
        self.home: Path = find_home(home)
        self.url = url or os.environ.get("ONCOCHART_DB") or None
        self._thread = threading.local()
        self._idle: list[Session] = []

    @contextmanager
    def steward(self) -> Iterator[Session]:
        """A transaction that may read identities and write. It commits unless the block raises."""
        with self._session(self.steward_login()) as session:
            yield session

    @contextmanager
    def researcher(self) -> Iterator[Session]:
        """A researcher's transaction on a connection of its own, which may be given any SQL."""
        with self._session(self.researcher_login()) as session:
            session.execute(ONE_SNAPSHOT)
            yield session

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """A researcher's transaction that reads one state of the warehouse throughout.

        Blocks within it share it. Its connection is kept for the next, since making one takes
        longer than most counts do.
        """
        if (shared := getattr(self._thread, "session", None)) is not None:
            yield shared
            return
        with guarded():
            session = self._thread.session = self._begin()
            try:
                yield session
                session.commit()
            except BaseException:
                session.close()
                raise
            else:
                self._idle.append(session)
            finally:
                self._thread.session = None

    def _begin(self) -> Session:
        with suppress(IndexError, psycopg2.Error):  # none is idle, or the server has restarted
            session = self._idle.pop()
            session.execute(ONE_SNAPSHOT)
            return session
        session = self._open(self.researcher_login())
        session.execute(ONE_SNAPSHOT)
        return session

    @property
    def is_steward(self) -> bool:
        return self._logins[0] is not None

    def steward_login(self) -> Login:
        login = self._logins[0]
        if login is None:
            raise InputError("Only the steward may do this, and the URL is a researcher's.")
        return login

    def researcher_login(self) -> Login:
        return self._logins[1]

    def given_login(self) -> Login:
        """The login that the user named or the home holds, with no check of the schema."""
        if self.url:
            return parse_url(self.url)
        cluster = Cluster(self.home)
        if not cluster.exists:
            cluster.start()
        return cluster.login()

    def connect(self, login: Login) -> Connection:
        """Connect, starting the private server first if it is down, and outwaiting its recovery."""
        deadline = time.monotonic() + RECOVERY_PATIENCE_SECONDS
        started = False
        while True:
            try:
                options = {"connect_timeout": "10", **login, "client_encoding": "UTF8"}
                connection: Connection = psycopg2.connect(psycopg2.extensions.make_dsn(**options))
                break
            except psycopg2.OperationalError as error:
                recovering = "the database system is" in str(error)
                if self.url or time.monotonic() > deadline or (started and not recovering):
                    reason = " ".join(str(error).split())
                    raise OncochartError(f"Cannot connect to the database: {reason}") from None
                if recovering:
                    time.sleep(0.2)
                else:
                    Cluster(self.home).start()
                    started = True
        with guarded(), connection, connection.cursor() as cursor:
            cursor.execute(SESSION_SETTINGS)
            if seconds := self.service.seconds:
                cursor.execute("SET statement_timeout = %s", [math.ceil(seconds * 1000)])
        return connection

    def _open(self, login: Login) -> Session:
        return Session(self.connect(login), partial(self.connect, login), self.service)

    @contextmanager
    def _session(self, login: Login) -> Iterator[Session]:
        with guarded(), closing(self._open(login)) as session:
            yield session
            session.commit()

    @cached_property
    def _logins(self) -> tuple[Login | None, Login]:
        """The steward's login, if the given one is that, and the researcher's."""
        from warehouse import migration

        login = self.given_login()
        with self._session(login) as session:
            revision = migration.current_revision(session)
            if revision is None:
                session.commit()
                migration.upgrade(self)
            elif revision != schema.REVISION:
                raise migration.mismatch(revision)
            if not session.value("SELECT has_schema_privilege('identity', 'USAGE')"):
                return None, login
            database = session.value("SELECT current_database()")
            named = login.get("user", "").partition(role_name(database, "user_"))[2]
            self.service = replace(self.service, user=self.service.user or named or None)
            user = role_name(database, "researcher")
            password = session.value("SELECT password FROM identity.login WHERE name = %s", [user])
        if password is None:
            raise OncochartError("The database was renamed or copied. Run: oncochart db upgrade")
        return login, {**login, "dbname": database, "user": user, "password": password}


def parse_url(url: str) -> Login:
    try:
        login: Login = parse_dsn(url.replace("postgresql+psycopg2://", "postgresql://", 1))
    except psycopg2.ProgrammingError:
        # libpq's message would repeat the URL, password and all.
        raise InputError(
            "The database must be named by a URL such as postgresql://user:password@host/database."
        ) from None
    return login


def format_url(login: Login) -> str:
    """A URL that libpq and SQLAlchemy both read."""
    rest = dict(login)
    who = ":".join(quote(rest.pop(key), safe="") for key in ("user", "password") if key in rest)
    where = ""
    if not set(rest.get("host", "/")) & set("/,:"):
        where = ":".join(rest.pop(key) for key in ("host", "port") if key in rest)
    database = quote(rest.pop("dbname", ""), safe="")
    query = urlencode(rest, safe="/", quote_via=quote)
    return f"postgresql://{who}{'@' if who else ''}{where}/{database}{'?' if query else ''}{query}"
