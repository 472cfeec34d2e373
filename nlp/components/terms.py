"""Find an ontology's terms, and judge whether each is so, and whether it is past."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.negation import scopes
from nlp.sheet import after_last, before_first, rules_of, sheet_of

NAME = "oncochart_terms"


@Language.factory(NAME)
class TermFinder:
    """Adds a finding of the kind `term` for each match of the sheet's `terms`, if it has any."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._scopes = scopes(book)
        self._clause_end = book.clause_end()
        self._historical = book.cue("terms.historical")
        self._historical_after = re.compile(r"[ ,(]*+" + book.words("terms.historical_after"))
        self._present = book.cue("terms.present")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        if sheet.terms is None:
            return doc
        for code, start, end in sheet.terms.find(sheet.joined):
            lead, tail = sheet.around(start, end, 150, 50)
            lead, tail = after_last(self._clause_end, lead), before_first(self._clause_end, tail)
            past = self._historical.search(after_last(self._present, lead))
            sheet.add(
                "term",
                code,
                (start, end),
                "terms.name",
                assertion=self._scopes.assertion(sheet.joined, start, end),
                historical=bool(past or self._historical_after.match(tail)),
            )
        return doc
