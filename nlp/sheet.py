"""The working copy of a report that the components share, kept in `doc.user_data`.

Components match characters, not tokens: OCR glues and splits words where no tokenizer expects.
They look around a mention only through windows of fixed width, which keeps time linear.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from spacy.language import Language
from spacy.tokens import Doc

from nlp import layout, rules
from nlp.case import Case
from nlp.characters import plain
from nlp.layout import Span
from nlp.lexicon import Hit
from nlp.report import Answer, Assertion, Finding, Lesion, Section, Value
from nlp.terms import Terms

# An extension of `doc._` would be several times slower to reach.
KEY = "oncochart_sheet"


@dataclass
class Sheet:
    """`plain`, `lower`, `joined` and `flow` are spellings of `text`, all with its offsets."""

    text: str
    sections: list[Section] = field(default_factory=list)
    relatives_passages: list[tuple[int, int]] = field(default_factory=list)
    relatives_ends: set[int] = field(default_factory=set)
    organs: list[Hit] = field(default_factory=list)
    # Those with a column of PI-RADS scores: the header's cells, and the rows'.
    tables: list[tuple[list[Span], list[list[Span]]]] = field(default_factory=list)
    is_bilateral: bool = False
    is_prostate_mri: bool = False
    lesions: tuple[Lesion, ...] = ()
    findings: list[Finding] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)
    conflicts: dict[str, tuple[Value, ...]] = field(default_factory=dict)
    case: Case = field(default_factory=Case)
    terms: Terms | None = None

    def __post_init__(self) -> None:
        self.plain = plain(self.text)
        self.lower = self.plain.lower()
        # The same two without the breaks that end no sentence, once those have been found.
        self.joined, self.flow = self.plain, self.lower

    @cached_property
    def tidy(self) -> str:
        """Another spelling, for radiology's layouts."""
        return layout.tidy(self.text, self.plain)

    def around(self, start: int, end: int, before: int, after: int) -> tuple[str, str]:
        return self.flow[max(0, start - before) : start], self.flow[end : end + after]

    def found(self, kind: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == kind]

    def value(self, kind: str) -> Value | None:
        return self.answers[kind].value if kind in self.answers else None

    def before(self, position: int, width: int) -> str:
        return self.lower[max(0, position - width) : position]

    def after(self, position: int, width: int) -> str:
        return self.lower[position : position + width]

    def section_at(self, position: int) -> str | None:
        index = bisect_right(self.sections, position, key=lambda section: section.start) - 1
        if index >= 0 and position < self.sections[index].end:
            return self.sections[index].name
        return None

    def is_relatives(self, start: int, end: int) -> bool:
        """Whether the mention at this span is a relative's, and not the patient's."""
        index = bisect_right(self.relatives_passages, (start, len(self.text)))
        return (
            (index > 0 and start < self.relatives_passages[index - 1][1])
            or end in self.relatives_ends
            or self.section_at(start) == "family"
        )

    def add(
        self,
        kind: str,
        value: Value,
        span: tuple[int, int],
        rule: str,
        *,
        prefix: str = "",
        suffixes: tuple[str, ...] = (),
        ignored: str | None = None,
        assertion: Assertion = "asserted",
        historical: bool = False,
    ) -> None:
        start, end = span
        relative = self.is_relatives(start, end)
        if relative and kind != "term":
            ignored = "relative"
        self.findings.append(
            Finding(
                kind=kind,
                value=value,
                start=start,
                end=end,
                text=self.text[start:end],
                assertion=assertion,
                rule=rule,
                prefix=prefix,
                suffixes=suffixes,
                section=self.section_at(start),
                ignored=ignored,
                historical=historical,
                relative=relative,
            )
        )


def folder_of(nlp: Language) -> str | None:
    """The site's folder of rules, which a pipeline names in `meta["oncochart_rules"]`."""
    folder: str | None = nlp.meta.get("oncochart_rules")
    return folder


def rules_of(nlp: Language) -> rules.Rules:
    return rules.load(str(nlp.lang), folder_of(nlp))


def sheet_of(doc: Doc) -> Sheet:
    """The doc's sheet, made on first use so that components work behind any tokenizer."""
    sheet: Sheet | None = doc.user_data.get(KEY)
    if sheet is None:
        sheet = doc.user_data[KEY] = Sheet(doc.text)
    return sheet


def after_last(pattern: re.Pattern[str], text: str) -> str:
    """What follows the last match, or all of the text if nothing matches."""
    return text[max((match.end() for match in pattern.finditer(text)), default=0) :]


def before_first(pattern: re.Pattern[str], text: str) -> str:
    """What precedes the first match, or all of the text if nothing matches."""
    match = pattern.search(text)
    return text[: match.start()] if match else text
