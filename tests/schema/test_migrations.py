import subprocess
import sys

import pytest
from alembic.config import Config
from alembic.script import ScriptDirectory

import schema
from schema.tables import metadata
from tests.site import REPOSITORY, Site


def alembic(site, *arguments):
    command = [sys.executable, "-m", "alembic", *arguments]
    done = subprocess.run(
        command, cwd=REPOSITORY, env=site.environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def as_steward(site, statement):
    with site.warehouse._database.steward() as session:
        session.execute(statement)


def test_alembic_builds_a_working_warehouse_that_agrees_with_the_tables(server, tmp_path):
    site = Site(tmp_path, server.new_database("template1"))
    alembic(site, "upgrade", "head")
    alembic(site, "check")
    assert site.value("SELECT count(*) FROM patient") == 0
    keys = site.secret(
        """SELECT conrelid::regclass::text, array_agg(attname::text ORDER BY place)
           FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS k (attnum, place)
           JOIN pg_attribute USING (attnum)
           WHERE attrelid = conrelid AND contype = 'p' GROUP BY 1"""
    )
    for table in metadata.sorted_tables:  # which `alembic check` does not compare
        assert dict(keys).get(table.fullname, []) == [column.name for column in table.primary_key]


def test_the_program_knows_its_newest_migration():
    config = Config()
    config.set_main_option("script_location", "schema:migrations")
    assert ScriptDirectory.from_config(config).get_current_head() == schema.REVISION


@pytest.mark.parametrize("command", [["sql", "SELECT 1"], ["db", "upgrade"], ["etl", "status"]])
def test_a_newer_database_is_refused(site, command):
    as_steward(site, "UPDATE alembic_version SET version_num = '9999'")
    assert "newer than this oncochart" in site.cli(*command, status=1).stderr


def test_a_database_that_has_other_tables_is_left_alone(server, tmp_path):
    site = Site(tmp_path, server.new_database("template1"))
    database = site.warehouse._database
    with database.connect(database.given_login()) as connection:
        connection.cursor().execute("CREATE TABLE payroll (name text)")
    assert "empty database" in site.cli("sql", "SELECT 1", status=1).stderr


def test_an_upgrade_does_not_open_the_stewards_own_tables(site):
    as_steward(site, "CREATE TABLE scratch (name text)")
    site.steward.upgrade()
    assert "scratch" not in site.everything()
