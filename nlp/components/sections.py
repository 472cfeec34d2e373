"""Divide a report by its headings."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp import rules
from nlp.sheet import Section, sheet_of

NAME = "oncochart_sections"

# The clinical history is short. Left open until the next known heading, it would swallow the
# diagnosis of every report whose headings are unfamiliar.
_HISTORY_WIDTH = 300
_HISTORY_END = re.compile(r"\n *\n|(?:\n|\. ) *+[a-z][a-z /()-]{3,40}:")


@Language.factory(NAME)
class Sections:
    """Sets the sheet's sections. Each runs from its heading to the next."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules.load(str(nlp.lang))
        names = "|".join(
            f"(?P<{key}>{book.words(f'sections.{key}')})" for key in book.keys("sections")
        )
        self._heading = re.compile(rf"(?:\n|\. |。) *+(?:{names})(?= *+(?::|\n|\. ))")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        # The added line break lets a heading open the text, and moves offsets by one.
        headings = list(self._heading.finditer("\n" + sheet.lower))
        for index, heading in enumerate(headings, 1):
            name, start = str(heading.lastgroup), heading.end() - 1
            end = headings[index].start() if index < len(headings) else len(sheet.text)
            if name == "history":
                body = sheet.after(start, min(end - start, _HISTORY_WIDTH))
                close = _HISTORY_END.search(body, len(body) - len(body.lstrip(":. \n")))
                end = start + (close.start() if close else len(body))
            sheet.sections.append(Section(name, start, end))
        return doc
