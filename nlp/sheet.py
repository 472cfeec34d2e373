"""The working copy of a report that the components share, kept at `doc._.sheet`.

Components match characters, not tokens: OCR glues and splits words where no tokenizer expects.
They look around a mention only through windows of fixed width, which keeps time linear.
"""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache

from spacy.tokens import Doc

from nlp.report import Finding, Value

Doc.set_extension("sheet", default=None, force=True)

_NOT_PLAIN = re.compile(r"[^\n -~]")
_LOOK_ALIKES = {
    **dict.fromkeys("‐‑‒–—−\xad", "-"),
    **dict.fromkeys("\f\v\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\t\r\u200b\ufeff", " "),
    **dict.fromkeys("‘’", "'"),
    "×": "x",
}


@cache
def _plain_character(character: str) -> str:
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    parts = [c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c)]
    return parts[0] if len(parts) == 1 and parts[0].isascii() else character


def plain(text: str) -> str:
    """The text without accents, full-width forms and odd spaces, with every offset kept."""
    return _NOT_PLAIN.sub(lambda match: _plain_character(match[0]), text)


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    start: int
    end: int


@dataclass
class Sheet:
    text: str
    sections: list[Section] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.plain = plain(self.text)
        self.lower = self.plain.lower()

    def before(self, position: int, width: int) -> str:
        return self.lower[max(0, position - width) : position]

    def after(self, position: int, width: int) -> str:
        return self.lower[position : position + width]

    def section_at(self, position: int) -> str | None:
        index = bisect_right(self.sections, position, key=lambda section: section.start) - 1
        if index >= 0 and position < self.sections[index].end:
            return self.sections[index].name
        return None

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
    ) -> None:
        start, end = span
        self.findings.append(
            Finding(
                kind=kind,
                value=value,
                start=start,
                end=end,
                text=self.text[start:end],
                assertion="asserted",
                rule=rule,
                prefix=prefix,
                suffixes=suffixes,
                section=self.section_at(start),
                ignored=ignored,
            )
        )


def sheet_of(doc: Doc) -> Sheet:
    """The doc's sheet, made on first use so that components work behind any tokenizer."""
    sheet: Sheet | None = doc._.sheet
    if sheet is None:
        sheet = doc._.sheet = Sheet(doc.text)
    return sheet


def after_last(pattern: re.Pattern[str], text: str) -> str:
    """What follows the last match, or all of the text if nothing matches."""
    return text[max((match.end() for match in pattern.finditer(text)), default=0) :]


def before_first(pattern: re.Pattern[str], text: str) -> str:
    """What precedes the first match, or all of the text if nothing matches."""
    match = pattern.search(text)
    return text[: match.start()] if match else text
