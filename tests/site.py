"""A hospital's folder of exports and its warehouse, for tests to act on as a steward would."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import oncochart
from warehouse import queries

REPOSITORY = Path(__file__).parents[1]


class Site:
    def __init__(self, folder, url):
        self.folder, self.url, self.home = folder, url, folder / "home"
        self.warehouse = oncochart.open(self.home, url)
        self.steward = self.warehouse.steward
        self.config = folder / "site.toml"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def configure(self, *sections):
        self.write(self.config.name, "\n".join(map(textwrap.dedent, sections)))

    def run(self, **options):
        return self.steward.run(self.config, **options)

    def counts(self, **options):
        """Run, and give each source's counts that are not 0."""
        return {
            tally.source: {key: n for key, n in vars(tally).items() if n and key != "source"}
            for tally in self.run(**options).sources
        }

    def rows(self, statement, parameters=None):
        """Ask as the researcher, but leave nothing in the log."""
        with self.warehouse._database.researcher() as session:
            return list(queries.run(session, statement, parameters).rows)

    def secret(self, statement, parameters=None):
        with self.warehouse._database.steward() as session:
            return list(queries.run(session, statement, parameters).rows)

    def value(self, statement):
        ((value,),) = self.rows(statement)
        return value

    def number(self, record):
        query = "SELECT patient_num FROM identity.patient_mapping WHERE patient_ide = %s"
        return self.secret(query, [record])[0][0]

    def by_record(self, columns, table, where="true"):
        """Rows of a table, each led by its patient's record number."""
        return self.secret(
            f"""SELECT patient_ide, {columns} FROM {table} t
                JOIN identity.patient_mapping m ON m.record_num = t.patient_num
                WHERE {where} ORDER BY {", ".join(map(str, range(1, columns.count(",") + 3)))}"""
        )

    def everything(self, steward=False):
        """The text of every table and view that the researcher, or the steward, can read."""
        ask = self.secret if steward else self.rows
        relations = ask(
            """SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'v', 'm', 'p')
               AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')
               AND has_schema_privilege(relnamespace, 'USAGE')
               AND has_table_privilege(oid, 'SELECT')"""
        )
        return {
            name: ask(f"SELECT string_agg(t::text, E'\\n' ORDER BY t::text) FROM {name} t")[0][0]
            or ""
            for (name,) in relations
        }

    def command(self, *arguments):
        return [sys.executable, "-m", "oncochart", *map(str, arguments)]

    def environment(self):
        place = {"ONCOCHART_HOME": str(self.home), "ONCOCHART_DB": self.url or ""}
        return os.environ | place | {"ONCOCHART_DEBUG": "1", "PYTHONPATH": str(REPOSITORY)}

    def cli(self, *arguments, status=0, **options):
        done = subprocess.run(
            self.command(*arguments),
            env=self.environment(),
            cwd=self.folder,
            capture_output=True,
            text=True,
            **options,
        )
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.cli(*arguments, "--format", "json", status=status).stdout)
