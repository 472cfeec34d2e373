"""One source: where its rows are, how they are written, and which parts they hold."""

import codecs
from functools import cached_property
from typing import Any, Literal, Self

import pydantic
from pydantic import field_validator, model_validator

from etl.config.fields import DateField, Field, Section, ValueField
from etl.config.parts import (
    Concepts,
    Consent,
    Fact,
    FollowUp,
    Merges,
    Patients,
    Reports,
    Specimens,
    Tumour,
    Visits,
)

PATIENT_PARTS = (
    "patients",
    "follow_up",
    "consent",
    "merges",
    "visits",
    "facts",
    "reports",
    "specimens",
)
MESSAGE_COLUMNS = ["member", "stamp", "void", "anywhere", "name"]
# The first and last day of a FHIR Consent's period.
PERIOD_COLUMNS = ["begins", "ends"]


class Dialect(Section):
    """How a file is written. `[defaults]` sets these for every source."""

    encoding: str = "utf-8"
    separator: str | None = pydantic.Field(None, min_length=1, max_length=1)
    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    date_format: str | None = None
    missing: list[str] = []
    skip_rows: int = pydantic.Field(0, ge=0)
    sheet: str | None = None
    aliases: dict[str, str] = {}

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
            return codecs.lookup(encoding).name.removesuffix("-sig")
        except LookupError:
            raise ValueError(f"'{encoding}' is not an encoding; try utf-8 or cp1252") from None


class Defaults(Dialect):
    authority: str = pydantic.Field("hospital", min_length=1, max_length=50)


class Source(Defaults):
    path: list[str] = []
    format: Literal["text", "excel", "parquet", "files", "hl7", "fhir"] | None = None
    url: str | None = None
    query: str | None = None
    password_env: str | None = None
    high_water: str | None = None
    optional: list[str] = []

    mode: Literal["snapshot", "changes"] = "snapshot"
    key: list[str] = []
    version: str | None = None
    deleted: Field | None = None

    # Of HL7 and FHIR: the feed that this source is a part of, and the settings of its reader.
    feed: str | None = None
    part: str | None = None
    authorities: dict[str, str] = {}
    training: bool = False
    codes: dict[str, str] = {}

    patient: Field | None = None
    issuer: Field | None = None
    visit: Field | None = None
    date: DateField | None = None
    tumour: Tumour | None = None

    patients: Patients | None = None
    follow_up: FollowUp | None = None
    consent: Consent | None = None
    merges: Merges | None = None
    visits: Visits | None = None
    facts: list[Fact] = []
    reports: Reports | None = None
    specimens: Specimens | None = None
    concepts: Concepts | None = None

    @field_validator("path", "key", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        about_patients = any(getattr(self, part) for part in PATIENT_PARTS)
        needs = [
            (bool(self.path) == bool(self.url), "give either `path`, or `url` and `query`"),
            (bool(self.url) != bool(self.query), "`url` and `query` go together"),
            (
                not about_patients and not self.concepts,
                "it maps nothing: add `facts` or another part",
            ),
            (about_patients and not self.patient, "`patient` must name the record number's column"),
            (self.patients and self.follow_up, "`patients` already takes the keys of `follow_up`"),
            (
                self.visits and not self.visit,
                "`visits` needs `visit`, the column of the visit's id",
            ),
            (self.mode == "changes" and not self.key, "a stream of changes needs a `key`"),
            (self.version and not self.row_key, "`version` needs a `key`"),
            (
                (self.authorities or self.codes or self.training) and not self.part,
                "`authorities`, `codes` and `training` are for HL7 and FHIR",
            ),
            (
                any(not 0 < len(name) <= 50 for name in self.authorities.values()),
                "an authority's name needs 1 to 50 characters",
            ),
            (self.high_water and not self.url, "`high_water` is for a `query`"),
            (self.high_water and self.mode != "changes", '`high_water` needs mode = "changes"'),
        ]
        for lacking, message in needs:
            if lacking:
                raise ValueError(message)
        return self

    @cached_property
    def row_key(self) -> list[str]:
        """The columns that tell one row from another. A report's id does so unasked."""
        if not self.key and self.reports and self.reports.id:
            return self.reports.id.columns()
        return self.key

    @cached_property
    def columns(self) -> list[str]:
        """The mapped columns. No other is read."""
        names = [name for field in self.fields() for name in field.columns()]
        names += [name for fact in self.facts for name in fact.where]
        names += [*self.key, *filter(None, [self.version, self.report_column])]
        names += MESSAGE_COLUMNS if self.part else []
        names += PERIOD_COLUMNS if self.part == "consent" else []
        return list(dict.fromkeys(names))

    @property
    def names_drugs(self) -> bool:
        return any(fact.system == "DRUG" or fact.systems for fact in self.facts)

    @property
    def report_column(self) -> str | None:
        return self.reports.text if self.reports else None

    @property
    def date_columns(self) -> set[str]:
        dates = [field for field in self.fields() if isinstance(field, DateField)]
        names = {field.after or field.column for field in dates if not (field.pattern or field.map)}
        return {name for name in (*names, self.version) if name}

    @property
    def number_columns(self) -> set[str]:
        names = {field.days for field in self.fields() if isinstance(field, DateField)}
        names |= {
            field.column
            for field in self.fields()
            if isinstance(field, ValueField) and not (field.split or field.map)
        }
        return {name for name in names if name}
