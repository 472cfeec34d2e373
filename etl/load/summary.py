"""What a run did."""

from dataclasses import dataclass, field

from warehouse.wording import counted


@dataclass
class Tally:
    """One source's rows. Each row that was read is counted once, under one of the next five."""

    source: str
    loaded: int = 0
    unchanged: int = 0
    waiting: int = 0
    rejected: int = 0
    without_consent: int = 0
    # Stored rows that were deleted, or replaced by a correction.
    removed: int = 0

    @property
    def read(self) -> int:
        return self.loaded + self.unchanged + self.waiting + self.rejected + self.without_consent

    def as_row(self) -> dict[str, str | int]:
        return {"source": self.source, "read": self.read, **vars(self)}


@dataclass
class Summary:
    sources: list[Tally] = field(default_factory=list)
    dry_run: bool = False
    changed: bool = False
    patients: int = 0
    facts_added: int = 0
    facts_removed: int = 0
    reports_read: int = 0
    withdrawn: int = 0
    notes: list[str] = field(default_factory=list)
    # For each HL7 or FHIR feed: what was `read` and what is `not_mapped`, counted by type.
    messages: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)

    @property
    def rejected(self) -> int:
        return sum(tally.rejected for tally in self.sources)

    def headline(self) -> str:
        done = [
            f"{counted(count, thing)} {what}"
            for count, thing, what in (
                (self.facts_added, "fact", "added"),
                (self.facts_removed, "fact", "removed"),
                (self.reports_read, "report", "read"),
                (self.withdrawn, "patient", "withdrawn"),
            )
            if count
        ]
        patients = counted(self.patients, "patient")
        changes = ", ".join(done) or ("no facts changed" if self.changed else "nothing changed")
        if self.dry_run:
            return f"A dry run: nothing was kept. It would give {patients}; {changes}."
        return f"The warehouse has {patients}; {changes}."
