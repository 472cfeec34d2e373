"""Join sentences that a line break, or the full stop that OCR made of one, has cut in two."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.sheet import rules_of, sheet_of

NAME = "oncochart_flow"

_BREAK = re.compile(r"\.(?= (\w{0,20}))|\n(?= ?(\w{1,20}))")


@Language.factory(NAME)
class Flow:
    """Sets the sheet's `joined` and `flow`, in which such breaks are spaces."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._never_last = set(book.entries("flow.never_last"))
        self._never_first = set(book.entries("flow.never_first"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        has_capitals = sheet.plain != sheet.lower

        def mend(match: re.Match[str]) -> str:
            word, at = match[1] or match[2] or "", match.start()
            # A small letter continues a sentence, unless it opens "pT2" or an item "b.".
            small = has_capitals and word.isalpha() and word.islower() and len(word) > 1
            if small or word.lower() in self._never_first:
                return " "
            last = sheet.before(at, 14).rstrip(" ").rpartition(" ")[2]
            return " " if last in self._never_last or last.endswith(",") else match[0]

        sheet.joined = _BREAK.sub(mend, sheet.plain)
        sheet.flow = sheet.joined.lower()
        return doc
