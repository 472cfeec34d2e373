"""A source during a run: its mapping, what the ledger remembers of it, and what has changed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel

from etl.config.fields import Field
from etl.config.file import NOT_REQUIRED, Config
from etl.config.source import Source
from etl.load.shelf import Shelf
from etl.load.summary import Tally
from etl.mapping.cells import Cells, field_text
from etl.mapping.vocabulary import Vocabulary
from etl.reading.inputs import Input
from warehouse.ontology.terms import Term
from warehouse.ontology.variables import Variable

# Raise this when a change to the code gives other facts for the same rows.
MAPPING_LOGIC = 1
# These say where the rows are, not what they mean.
LOCATION = {"path", "url", "password_env"}


class Recipe(BaseModel):
    """All that decides what a source's rows become. It is stored, so that a run of another
    configuration can redo this source's rows when a patient is merged or consents."""

    source: Source
    variables: dict[str, Variable] = {}
    drugs: dict[str, Any] = {}
    # The folder of the site's own rules for reports.
    rules: str | None = None
    pirads_model: str | None = None
    needs_consent: bool
    keep_dates: bool
    min_patients: int

    @classmethod
    def of(cls, config: Config, name: str, data: Path) -> "Recipe":
        def located(path: Any) -> str | None:
            return str((data / path).resolve()) if path else None

        source = config.sources[name]
        named = {fact.variable for fact in source.facts}
        any_may_occur = source.reports or any(f.code and not f.system for f in source.facts)
        return cls(
            source=source,
            variables={k: v for k, v in config.variables.items() if any_may_occur or k in named},
            drugs=config.drugs if source.names_drugs else {},
            rules=located(source.reports and source.reports.rules),
            pirads_model=located(source.reports and source.reports.pirads_model),
            needs_consent=config.consent != NOT_REQUIRED,
            keep_dates=config.keep_dates,
            min_patients=config.min_patients,
        )

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def fingerprint(self, dictionaries: list[str | None], report_rules: str | None) -> str:
        facts = self.source.facts
        meaning = [
            MAPPING_LOGIC,
            self.model_dump(
                mode="json",
                exclude_defaults=True,
                exclude={"source": LOCATION, "rules": True, "pirads_model": True},
            ),
            _shipped("oncology.toml"),
            self.source.part and _shipped("codes.toml", "etl.messages"),
            self.source.names_drugs and _shipped("drugs.toml"),
            any(fact.known_codes_only for fact in facts) and dictionaries,
            report_rules,
        ]
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


@cache
def _shipped(name: str, package: str = "warehouse.ontology") -> str:
    return hashlib.sha256(files(package).joinpath(name).read_bytes()).hexdigest()


@dataclass(eq=False)
class Feed:
    name: str
    number: int
    recipe: Recipe
    # The ledger's row for the source, as the run found it. Empty for a new source.
    was: Mapping[str, Any]
    # The order of the cells in stored rows. It only grows, so old rows stay readable.
    columns: list[str]
    vocabulary: Vocabulary
    # Rows that are to be worked out.
    pending: Shelf
    tally: Tally
    # False for a source of another configuration.
    configured: bool = False
    fingerprint: str = ""
    inputs: list[Input] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    high_water: list[str] | None = None
    rows_stored: int = 0
    # The `record_num` and `row_num` of the rows that left the ledger.
    removed: list[pl.DataFrame] = field(default_factory=list)
    was_read: bool = False
    # From a `concepts` part: its wrong cells, and the terms that wait for a fact to use them.
    concept_problems: list[pl.DataFrame] = field(default_factory=list)
    names: list[Term] = field(default_factory=list)

    @property
    def source(self) -> Source:
        return self.recipe.source

    @property
    def remapped(self) -> bool:
        return bool(self.configured and self.was and self.fingerprint != self.was["fingerprint"])

    @property
    def is_gate(self) -> bool:
        """Consent and merges decide whose rows may be kept, so they are taken in first."""
        return bool(self.source.consent or self.source.merges)

    @property
    def is_snapshot(self) -> bool:
        return self.source.mode == "snapshot"

    def issuers(self, rows: pl.DataFrame, field: Field | None) -> str | pl.Series:
        """The authority of all the rows' record numbers, or of each one's."""
        if field is None:
            return self.source.authority
        return field_text(rows, self.columns, field).fill_null(self.source.authority).str.head(50)

    def cells(self, frame: pl.DataFrame, problems: list[pl.DataFrame] | None = None) -> Cells:
        return Cells(frame, self.columns, self.source, [] if problems is None else problems)
