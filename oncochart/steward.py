"""What only a warehouse's steward may do."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oncochart.loading import nightly
from warehouse import accounts, audit, biobank, charts, migration, queries
from warehouse.database import Database, format_url
from warehouse.errors import InputError
from warehouse.queries import Rows
from warehouse.server.cluster import Cluster

if TYPE_CHECKING:
    import polars as pl

    from etl.load.summary import Summary
    from nlp.phrases.model import Model
    from nlp.phrases.training import Training

AnyPath = str | os.PathLike[str]


class Steward:
    def __init__(self, database: Database) -> None:
        self._database = database

    def run(self, config: AnyPath, data: AnyPath | None = None, **options: Any) -> Summary:
        """The nightly job. Paths in `config` are relative to `data`, or else to its own folder.

        Options: `dry_run`, `allow_loss` (names of sources), `executor`, `progress`.
        """
        from etl.config.file import read_config
        from etl.load.context import Options

        folder = Path(config).parent if data is None else Path(data)
        return nightly(self._database, read_config(Path(config)), folder, Options(**options))

    def load(
        self,
        path: AnyPath,
        *,
        consent_required: bool = True,
        kind: str = "table",
        id: str | None = None,
        name: str | None = None,
        authority: str = "hospital",
        authorities: Mapping[str, str] | None = None,
        language: str = "en",
        keep: Collection[str] = (),
        lists: Collection[str] = (),
        keep_dates: bool = False,
        allow_loss: bool = False,
        dialect: dict[str, Any] | None = None,
        **options: Any,
    ) -> Summary:
        """One source with no configuration. Loading the same `name` again replaces its rows."""
        from etl.config.file import parse_dialect
        from etl.config.messages import FORMATS
        from etl.draft import configs
        from etl.load.context import Options

        if consent_required:
            raise InputError(
                "This loads everyone in the file. If they need no consent, say so with "
                "--no-consent-required. If they do, write a configuration: oncochart etl draft"
            )
        path, reading = Path(path), parse_dialect(dialect or {})
        if kind == "i2b2":
            from etl.i2b2.importing import import_i2b2

            how = Options(**options)
            return import_i2b2(self._database, path, reading, how.dry_run, how.progress)
        # Each load of messages goes on from the last, wherever its files are.
        name = name or (kind if kind in FORMATS else configs.source_name(path))
        settings = {"keep_dates": keep_dates, "defaults": {"authority": authority}}
        notes: list[str] = []
        if kind == "table":
            config, notes = configs.table_config(path, name, reading, settings, id, keep, lists)
        elif kind == "i2b2-etl":
            config = configs.i2b2_etl_config(path, name, reading, settings)
        elif kind in FORMATS:
            own = {"authorities": dict(authorities or {}), "reports": {"language": language}}
            config = configs.feed_config(path, name, kind, reading, settings, own)
        else:
            raise InputError(
                f"'{kind}' is not a kind of source. The kinds are table, i2b2, i2b2-etl, hl7 and fhir."
            )
        allowed = list(config.sources) if allow_loss else []
        folder = (
            path.resolve().parent if kind in FORMATS else path if path.is_dir() else path.parent
        )
        summary = nightly(self._database, config, folder, Options(allow_loss=allowed, **options))
        summary.notes[:0] = notes
        return summary

    def load_ontology(
        self,
        path: AnyPath,
        *,
        mappings: bool = False,
        system: str = "",
        vocabularies: Collection[str] = (),
        links: Mapping[str, str] | None = None,
        **dialect: Any,
    ) -> dict[str, int]:
        """Load an OBO file, a folder of UMLS files, or a table of terms or of `mappings`."""
        from etl import ontologies
        from etl.config.file import parse_dialect

        arguments = self._database, Path(path), parse_dialect(dialect), system
        if mappings:
            return ontologies.load_mappings(*arguments)
        return ontologies.load_ontology(*arguments, vocabularies, links or {})

    def train_pirads(self, **options: Any) -> Training:
        """As `oncochart.train_pirads`, on the warehouse's reports that state a score."""
        from oncochart.scoring import train_pirads

        return train_pirads(self._database, **options)

    def predict_pirads(self, model: AnyPath | Model, **options: Any) -> pl.DataFrame:
        """As `oncochart.predict_pirads`, on the warehouse's prostate MRI reports. Nothing is stored."""
        from oncochart.scoring import predict_pirads

        return predict_pirads(model, self._database, **options)

    def status(self, runs: int = 5) -> Rows:
        return self._ask("status", runs)

    def rejects(self, source: str | None = None) -> Rows:
        return self._ask("rejects", source)

    def waiting(self, source: str | None = None) -> Rows:
        return self._ask("waiting", source)

    def values(self, source: str | None = None) -> Rows:
        return self._ask("values", source)

    def disagreements(self, source: str | None = None) -> Rows:
        return self._ask("disagreements", source)

    def withdraw(self, record: str, authority: str | None = None) -> None:
        """Remove a patient now, by hospital record number, as a withdrawal of consent does."""
        from etl.oversight import withdraw_record

        withdraw_record(self._database, record, authority)

    def reinstate(self, record: str, authority: str | None = None) -> None:
        """Lift a withdrawal. The next run loads the patient, if the consent source agrees."""
        from etl.oversight import reinstate_record

        with self._database.steward() as session:
            reinstate_record(session, record, authority)

    def pick_list(
        self, query: str, materials: Collection[str] = (), everything: bool = False
    ) -> Rows:
        """The available specimens, or `everything`, of a query's patients, by original barcode."""
        return biobank.pick_list(self._database, query, materials, everything)

    def reports(self, patient_num: int) -> list[dict[str, Any]]:
        """A patient's reports: `source`, `report_id`, `text`, and the `facts` read from each."""
        with self._database.steward() as session:
            found = charts.reports(session, patient_num)
            audit.record(session, "reports", str(patient_num), len(found))
        return found

    def users(self) -> Rows:
        with self._database.steward() as session:
            return accounts.listing(session)

    def add_user(self, name: str, role: str) -> str:
        """The role is "steward", "researcher" or "aggregate-only". Returns the password."""
        with self._database.steward() as session:
            return accounts.add(session, name, role)

    def reset_user(self, name: str) -> str:
        """Returns the new password."""
        with self._database.steward() as session:
            return accounts.reset(session, name)

    def remove_user(self, name: str) -> None:
        with self._database.steward() as session:
            accounts.remove(session, name)

    def audit(self, entries: int = 50) -> Rows:
        with self._database.steward() as session:
            return audit.entries(session, entries)

    def sql(self, statement: str, parameters: Any = None) -> Rows:
        """Run SQL that may read `identity`. It cannot write: only loads do."""
        with self._database.steward() as session:
            audit.record(session, "steward's sql", None)  # its text may name a patient
            session.commit()
            session.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            return queries.run(session, statement, parameters)

    def url(self) -> str:
        with self._database.steward():
            return format_url(self._database.steward_login())

    def backup(self, path: AnyPath) -> None:
        from etl.backup import back_up

        back_up(self._database, Path(path))

    def restore(self, path: AnyPath, replace: bool = False) -> int:
        """Returns how many patients were left out because they have withdrawn since."""
        from etl.backup import restore

        return restore(self._database, Path(path), replace)

    def upgrade(self) -> None:
        migration.upgrade(self._database)

    def stop(self) -> bool:
        """Stop the private server. False if it was not running."""
        if self._database.url:
            raise InputError("That server is not oncochart's to stop.")
        return (self._database.home / "postgres").exists() and Cluster(self._database.home).stop()

    def _ask(self, question: str, argument: Any) -> Rows:
        from etl import oversight

        with self._database.steward() as session:
            answer: Rows = getattr(oversight, question)(session, argument)
        return answer
