"""What reading a report gives: every finding, and one answer to each question."""

from dataclasses import dataclass, field
from typing import Literal

MAX_CHARACTERS = 1_000_000
LANGUAGES = ("en", "it", "zh")
KINDS = ("pT", "pN", "pM", "cT", "cN", "cM", "stage", "size_mm", "pirads")

Assertion = Literal["asserted", "negated", "uncertain"]
Value = str | int | float


@dataclass(frozen=True, slots=True)
class Finding:
    """One mention. `start` and `end` count characters of the text as it was given.

    `prefix` ("y", "r") and `suffixes` ("i+", "sn", "m") qualify a TNM category or a stage.
    `ignored` says why the mention is not about the tumour as it is now, such as "history" or
    "option". A finding that is ignored, negated or uncertain never becomes an answer.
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


@dataclass(frozen=True, slots=True)
class Answer:
    """The report's value for one kind, with the span of the finding that supports it."""

    value: Value
    start: int
    end: int
    derived: bool = False


@dataclass(frozen=True, slots=True)
class Report:
    """`conflicts` holds the competing values of each kind that was left unanswered for them."""

    findings: tuple[Finding, ...] = ()
    answers: dict[str, Answer] = field(default_factory=dict)
    conflicts: dict[str, tuple[Value, ...]] = field(default_factory=dict)

    @property
    def summary(self) -> dict[str, Value | list[str]]:
        """The answers as plain values. A key is absent when unknown, and so is `derived`."""
        summary: dict[str, Value | list[str]] = {
            kind: answer.value for kind, answer in self.answers.items()
        }
        if derived := [kind for kind, answer in self.answers.items() if answer.derived]:
            summary["derived"] = derived
        return summary
