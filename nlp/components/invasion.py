"""Read lymphovascular and perineural invasion."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.negation import scopes
from nlp.sheet import rules_of, sheet_of

NAME = "oncochart_invasion"

# The optional descriptors of TNM: "pT3 N1 L1 V0 Pn1". In the plain text, "pN1" differs from "Pn1".
_DESCRIPTOR = re.compile(r"(?:(?P<lvi>[LV])|Pn)(?<![A-Za-z][LV])(?P<digit>[01O])(?![a-z\d-])")


@Language.factory(NAME)
class Invasion:
    """Adds findings of the kinds `lvi` and `pni`, with the value "present" or "absent"."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._cues = Lexicon(book, "invasion.lvi", "invasion.pni")
        self._scopes = scopes(book)
        label_end = r"(?: ?\([^()]{0,30}\))?[ :.?-]*+"
        self._unknown = re.compile(label_end + book.words("invasion.unknown"))
        self._absent = re.compile(label_end + book.words("invasion.absent"))
        self._present = re.compile(label_end + book.words("invasion.present"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        for kind, start, end, _ in self._cues.find(sheet.flow):
            tail = sheet.flow[end : end + 70]
            if self._unknown.match(tail):
                continue
            assertion = self._scopes.assertion(sheet.joined, start, end)
            is_field = tail.lstrip(" ").startswith(":")
            if self._absent.match(tail):
                assertion = "negated"
            elif is_field and self._present.match(tail):
                assertion = "asserted"
            elif is_field and assertion == "asserted":
                continue  # a field left empty
            sheet.add(
                kind,
                "absent" if assertion == "negated" else "present",
                (start, end),
                "invasion.stated",
                assertion="uncertain" if assertion == "uncertain" else "asserted",
                ignored="history" if sheet.section_at(start) == "history" else None,
            )
        for category in sheet.found("pT"):
            for match in _DESCRIPTOR.finditer(sheet.plain, category.end, category.end + 50):
                kind, value = (
                    "lvi" if match["lvi"] else "pni",
                    "present" if match["digit"] == "1" else "absent",
                )
                sheet.add(
                    kind, value, match.span(), "invasion.descriptor", ignored=category.ignored
                )
        return doc
