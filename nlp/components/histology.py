"""Read the histological type, as an ICD-O-3 morphology code."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.negation import scopes
from nlp.sheet import rules_of, sheet_of

NAME = "oncochart_histology"


@Language.factory(NAME)
class Histology:
    """Adds findings of the kind `histology`."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._types = Lexicon(book, "histology")
        self._scopes = scopes(book)
        self._general = book.entries("tumour_type.general")
        self._vague = book.entries("tumour_type.vague")
        self._in_situ = re.compile(r"[ ,-]*+" + book.words("tumour_type.in_situ"))
        self._past = book.cue("terms.historical", r"[^.;:\n]{0,40}\Z")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        for code, start, end, _ in self._types.find(sheet.flow):
            lead, tail = sheet.around(start, end, 55, 20)
            rule = "histology.general" if code in self._general else "histology.specific"
            if in_situ := self._in_situ.match(tail):
                code, end = code[:-1] + "2", end + in_situ.end()
            if code in self._vague:
                rule = "histology.vague"
            elif not code.endswith("/3"):
                rule = "histology.not_invasive"
            past = sheet.section_at(start) == "history" or self._past.search(lead)
            sheet.add(
                "histology",
                code,
                (start, end),
                rule,
                assertion=self._scopes.assertion(sheet.joined, start, end),
                ignored="history" if past else None,
            )
        return doc
