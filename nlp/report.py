"""What reading a report gives: every finding, and one answer to each question."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Literal

MAX_CHARACTERS = 1_000_000
LANGUAGES = ("en", "it", "zh")
CATEGORIES = ("pT", "pN", "pM", "cT", "cN", "cM")
# The keys of a report's answers. Findings also come as "term", "extent", "nodes" and "edition".
KINDS = (
    *CATEGORIES,
    *("stage", "size_mm", "grade", "nodes_positive", "nodes_examined"),
    *("er", "er_percent", "pr", "pr_percent", "her2_ihc", "her2_ish", "her2", "ki67", "subtype"),
    *("gleason", "grade_group", "pirads", "histology", "site", "side", "margins", "lvi", "pni"),
    *("prostate_volume_ml", "psa", "psa_density", "epe", "svi"),
)
# The sections that do not say what was found.
NOT_FINDINGS = ("history", "technique", "family")

Assertion = Literal["asserted", "negated", "uncertain"]
Value = str | int | float


@dataclass(frozen=True, slots=True)
class Finding:
    """One mention. `start` and `end` count characters of the text as it was given.

    `prefix` ("y", "r") and `suffixes` ("i+", "sn", "m") qualify a TNM category or a stage.
    `ignored` says why the mention is not about the tumour as it is now, such as "history" or
    "option". A finding that is ignored, negated or uncertain never becomes an answer.
    `historical` marks a term of the patient's past, and `relative` any mention of a relative's.
    """

    kind: str
    value: Value
    start: int
    end: int
    text: str
    assertion: Assertion
    rule: str
    prefix: str = ""
    suffixes: tuple[str, ...] = ()
    section: str | None = None
    ignored: str | None = None
    historical: bool = False
    relative: bool = False

    @property
    def counts(self) -> bool:
        """Whether it may become an answer."""
        return self.assertion == "asserted" and self.ignored is None

    def __reduce__(self) -> tuple[type["Finding"], tuple[object, ...]]:
        # Workers send findings back by the thousand, and a dataclass's own pickling is slow.
        return Finding, _FINDING_VALUES(self)


_FINDING_VALUES = attrgetter(*(column.name for column in fields(Finding)))


@dataclass(frozen=True, slots=True)
class Answer:
    """The report's value for one kind, with the span of the finding that supports it.

    A derived value has the span of its evidence. If a staging table gave it, `edition` is the
    AJCC edition. `assumed` lists what was taken for granted, such as "M0".
    """

    value: Value
    start: int
    end: int
    derived: bool = False
    edition: int | None = None
    assumed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Lesion:
    """Of a prostate MRI. It may lie in several zones, and at several levels."""

    pirads: Answer
    size_mm: Answer | None = None
    side: Answer | None = None
    zones: tuple[Answer, ...] = ()
    levels: tuple[Answer, ...] = ()

    @property
    def summary(self) -> dict[str, Value | list[str]]:
        """A key is absent when unknown."""
        single = {"pirads": self.pirads, "size_mm": self.size_mm, "side": self.side}
        several = {"zones": self.zones, "levels": self.levels}
        summary: dict[str, Value | list[str]] = {
            key: one.value for key, one in single.items() if one
        }
        return summary | {
            key: sorted(str(one.value) for one in own) for key, own in several.items() if own
        }


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Report:
    """`conflicts` holds the competing values of each kind that was left unanswered for them."""

    findings: tuple[Finding, ...] = ()
    answers: dict[str, Answer] = field(default_factory=dict)
    conflicts: dict[str, tuple[Value, ...]] = field(default_factory=dict)
    lesions: tuple[Lesion, ...] = ()
    sections: tuple[Section, ...] = ()
    is_prostate_mri: bool = False

    @property
    def summary(self) -> dict[str, Value | list[str]]:
        """The answers as plain values. A key is absent when unknown, and so is `derived`."""
        summary: dict[str, Value | list[str]] = {
            kind: answer.value for kind, answer in self.answers.items()
        }
        if derived := [kind for kind, answer in self.answers.items() if answer.derived]:
            summary["derived"] = derived
        return summary
