"""Divide a report by its headings."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.report import NOT_FINDINGS, Section
from nlp.sheet import rules_of, sheet_of

NAME = "oncochart_sections"

# The clinical history is short. Left open until the next known heading, it would swallow the
# diagnosis of every report whose headings are unfamiliar.
_HISTORY_WIDTH = 300
_BLANK_LINE_OR_FIELD = re.compile(r"\n *\n|(?:\n|\. ) *+[A-Za-z][A-Za-z /()-]{3,40}:")
_ONE_LINE = re.compile(
    r": *+[^\n]+(?=\n *[A-Z][a-z]|(?<=\.)\n)|[:】][^\n。]+(?=。|\n[\u4e00-\u9fff【])"
)


@Language.factory(NAME)
class Sections:
    """Sets the sheet's sections. Each runs from its heading to the next."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        names = "|".join(
            f"(?P<{key}>{book.words(f'sections.{key}')})" for key in book.keys("sections")
        )
        self._heading = re.compile(
            rf"(?:\n|\. |。) *+(?:【|[*#=-]{{2,5}} ?|# )?(?:{names})(?= *+(?::|\n|\. |】|\*\*|==|--))"
        )

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        # The added line break lets a heading open the text, and moves offsets by one.
        headings = list(self._heading.finditer("\n" + sheet.lower))
        for index, heading in enumerate(headings, 1):
            name, start = str(heading.lastgroup), heading.end() - 1
            end = headings[index].start() if index < len(headings) else len(sheet.text)
            if name in NOT_FINDINGS:
                end = start + _history_length(sheet.plain[start : min(end, start + _HISTORY_WIDTH)])
            sheet.sections.append(Section(name, start, end))
        return doc


def _history_length(body: str) -> int:
    """A history that starts beside its heading ends with its line, unless that line wraps."""
    if line := _ONE_LINE.match(body):
        body = line[0]
    close = _BLANK_LINE_OR_FIELD.search(body, len(body) - len(body.lstrip(":. \n")))
    return close.start() if close else len(body)
