"""The private server, as later commands and other programs find it."""

import os
import stat
import subprocess
from contextlib import closing

import psycopg2
import pytest
import sqlalchemy

import oncochart
from tests.site import Site
from warehouse.database import parse_url
from warehouse.server.cluster import Cluster


def test_it_is_private_durable_and_found_again(private_site):
    site = private_site
    site.folder.chmod(0o700)
    url = site.cli("db", "url").stdout.strip()
    assert site.rows("SELECT current_setting('fsync'), current_setting('listen_addresses')") == [
        ("on", "")
    ]
    for folder in (site.folder, site.home, site.home / "postgres"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert (site.home / "postgres/server/data").stat().st_uid != 0
    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(**parse_url(url) | {"user": "oncochart_steward"})
    site.cli("db", "stop")
    assert site.cli("db", "url").stdout.strip() == url
    with sqlalchemy.create_engine(
        url.replace("postgresql:", "postgresql+psycopg2:")
    ).connect() as connection:
        assert connection.exec_driver_sql("SELECT session_user").scalar() == "oncochart_researcher"


def test_a_long_and_awkward_home_and_two_first_commands_at_once(tmp_path):
    folder = tmp_path / ("Zoë's ward, 100% $HOME " * 6).strip()
    folder.mkdir()
    site = Site(folder, None)
    try:
        jobs = [
            subprocess.Popen(site.command("sql", "SELECT 1"), env=site.environment())
            for _ in range(2)
        ]
        assert [job.wait() for job in jobs] == [0, 0]
        with closing(psycopg2.connect(site.warehouse.url())) as connection:
            assert os.path.realpath(connection.info.host).startswith(str(site.home))
    finally:
        assert Cluster(site.home).stop()


def test_a_researchers_url_serves_a_researcher_and_no_more(site, tmp_path):
    theirs = oncochart.open(tmp_path, site.warehouse.url())
    assert theirs.sql("SELECT count(*) FROM patient").rows == [(0,)]
    with pytest.raises(oncochart.InputError, match="Only the steward"):
        theirs.steward.status()


def test_a_wrong_url_is_explained_without_its_password(site):
    wrong = site.url.replace("oncochart_steward:", "oncochart_steward:hunter2")
    assert "hunter2" not in site.cli("sql", "SELECT 1", "--db", wrong, status=1).stderr
    assert (
        "hunter2"
        not in site.cli("sql", "SELECT 1", "--db", "mysql://a:hunter2@/b", status=2).stderr
    )
