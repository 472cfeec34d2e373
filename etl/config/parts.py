"""The parts of a source: what its rows say about patients, visits, facts and the rest."""

from typing import Literal, Self

from pydantic import model_validator

from etl.config.fields import DateField, Field, ListedField, Section, ValueField
from warehouse.ontology.terms import Role


class FollowUp(Section):
    """News of a patient. Unlike `Patients`, it does not make the patient known."""

    vital_status: Field | None = None
    death_date: DateField | None = None
    last_contact: DateField | None = None
    # The death of those whose `vital_status` is dead, and the last contact of the living.
    status_date: DateField | None = None


class Patients(FollowUp):
    sex: Field | None = None
    race: ListedField | None = None
    birth_date: DateField | None = None
    index_date: DateField | None = None
    age_at_index: ValueField | None = None


class Consent(Section):
    """With no `status`, being in the source is consent."""

    status: Field | None = None
    date: DateField | None = None

    @model_validator(mode="after")
    def _calendar(self) -> Self:
        if self.date and self.date.days and not self.date.after:
            raise ValueError("the date of consent must be a calendar date")
        return self


class Merges(Section):
    into: Field
    issuer: Field | None = None


class Visits(Section):
    start: DateField | None = None
    end: DateField | None = None
    type: Field | None = None
    location: ListedField | None = None


class Tumour(Section):
    site: Field | None = None
    side: Field | None = None
    episode: Field | None = None
    number: ValueField | None = None


class Fact(Section):
    """A fact about one `variable`, or about the `code` that a column holds."""

    variable: str | None = None
    code: Field | None = None
    system: str = ""
    # In place of `system`, a field that gives each row's; and what to call a code that is new.
    systems: Field | None = None
    name: Field | None = None
    role: Role = "baseline"
    known_codes_only: bool = False
    as_text: bool = False
    value: ValueField | None = None
    unit: Field | None = None
    flag: Field | None = None
    assertion: Field | None = None
    modifier: Field | None = None
    instance: ValueField | None = None
    date: DateField | None = None
    end: DateField | None = None
    tumour: Tumour | None = None
    where: dict[str, list[str]] = {}

    @model_validator(mode="after")
    def _subject(self) -> Self:
        if (self.variable is None) == (self.code is None):
            raise ValueError("give either `variable` or `code`")
        if self.assertion and self.value:
            raise ValueError("`assertion` is for a finding, which has no `value`")
        if self.variable and self.system:
            raise ValueError("`system` goes with `code`, not with `variable`")
        return self


class Reports(Section):
    text: str
    id: Field | None = None
    language: Literal["en", "it", "zh"] = "en"
    age: ValueField | None = None
    rules: str | None = None
    pirads_model: str | None = None


class Specimens(Section):
    barcode: Field
    parent: Field | None = None
    level: Field | None = None
    material: ListedField | None = None
    preservation: ListedField | None = None
    amount: ValueField | None = None
    unit: Field | None = None
    availability: Field | None = None
    collected: DateField | None = None


class Concepts(Section):
    """A dictionary of codes. Researchers see its names as they stand."""

    code: Field
    system: str = ""
    name: Field | None = None
    parent: Field | None = None
    path: Field | None = None
    type: Field | None = None
    unit: Field | None = None
    role: Role = "baseline"
