"""Every test that needs a database gets an empty one, on a real PostgreSQL that the suite starts."""

import itertools
import os
from contextlib import closing

import hypothesis
import psycopg2
import pytest

import oncochart
from schema import access
from tests.site import Site
from warehouse.database import format_url
from warehouse.server.cluster import ADMINISTRATOR, STEWARD, Cluster

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# A developer's own warehouse must never be the one under test.
for variable in ("ONCOCHART_HOME", "ONCOCHART_DB"):
    os.environ.pop(variable, None)


class Server:
    def __init__(self, home):
        self.home = home
        oncochart.open(home).url()
        self.cluster = Cluster(home)
        self.numbers = itertools.count()
        self.administer("ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")

    def administer(self, *statements):
        login = self.cluster.login(ADMINISTRATOR) | {"dbname": "postgres"}
        with closing(psycopg2.connect(**login)) as connection:
            connection.autocommit = True
            for statement in statements:
                connection.cursor().execute(statement)

    def new_database(self, template="oncochart"):
        """The steward's URL for a new database: a copy of an empty warehouse, or a blank one."""
        login = self.cluster.login() | {"dbname": f"test_{next(self.numbers)}"}
        self.administer(f"CREATE DATABASE {login['dbname']} OWNER {STEWARD} TEMPLATE {template}")
        if template == "oncochart":
            with closing(psycopg2.connect(**login)) as connection, connection:
                access.install(connection.cursor())
        return format_url(login)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.cluster.stop()


@pytest.fixture(scope="session")
def new_site(server, tmp_path_factory):
    return lambda: Site(tmp_path_factory.mktemp("site"), server.new_database())


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def private_site(tmp_path):
    """A site with a server of its own, which is not yet made."""
    site = Site(tmp_path, None)
    yield site
    site.steward.stop()


@pytest.fixture(scope="session")
def demo(new_site):
    """A small demo hospital. It is shared, so not to be loaded again."""
    site = new_site()
    site.tour = site.cli("demo", "--patients", "400").stdout
    site.exports = site.home / "synthetic-hospital"
    site.patient = site.value("SELECT min(patient_num) FROM patients_with('pT')")
    return site
