"""Read whether invasive tumour reaches a margin of the resection."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Hit, Lexicon
from nlp.negation import scopes
from nlp.report import Assertion
from nlp.sheet import Sheet, after_last, before_first, rules_of, sheet_of

NAME = "oncochart_margins"

_RESIDUAL = re.compile(r"R(?<![A-Za-z]R)([0O12])(?![A-Za-z\d-])")


@Language.factory(NAME)
class Margins:
    """Adds findings of the kind `margins`. A margin is "close" if called so, or under 1 mm."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._cues = Lexicon(book, "margins.word")
        self._scopes = scopes(book)
        values = ("close", "negative", "positive")
        filler = rf"(?:[ :,()-]|\.(?= )|{book.words('margins.filler')})*+"
        after = "|".join(f"(?P<{v}>{book.words(f'margins.{v}_after')})" for v in values)
        before = "|".join(f"(?P<{v}>{book.words(f'margins.{v}_before')})" for v in values)
        self._after = re.compile(f"{filler}(?:{after})")
        self._before = re.compile(rf"(?:{before})(?:[ ,/-]|{book.words('margins.filler')})*+\Z")
        self._in_situ = book.cue("grade.in_situ")
        self._benign = book.cue("margins.benign")
        self._question = re.compile(
            rf"[a-z ]{{0,30}}+\??:[ .]*+(?:(?P<yes>{book.words('margins.yes')})"
            rf"|(?P<no>{book.words('invasion.absent')}))?"
        )
        self._invasive = book.cue("margins.invasive")
        self._clause_end = book.clause_end(r"\n")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        for cue in self._cues.find(sheet.flow):
            self._read(sheet, cue)
        for category in sheet.found("pT"):
            if match := _RESIDUAL.search(sheet.plain, category.end, category.end + 50):
                value = "positive" if match[1] in "12" else "negative"
                sheet.add(
                    "margins", value, match.span(), "margins.residual", ignored=category.ignored
                )
        return doc

    def _read(self, sheet: Sheet, cue: Hit) -> None:
        lead, tail = sheet.around(cue.start, cue.end, 80, 80)
        if match := self._after.match(tail):
            span, verdict = (
                (cue.start, cue.end + match.end()),
                cue.end + match.start(match.lastgroup or 0),
            )
        elif not tail.startswith(":") and (match := self._before.search(lead)):
            verdict = cue.start - len(match[0])
            span = (verdict, cue.end)
        else:
            return
        value, ignored = str(match.lastgroup), None
        assertion: Assertion = "asserted"
        if value != "negative":
            assertion = self._scopes.assertion(sheet.joined, verdict, span[1])
            if assertion == "negated":
                value, assertion = "negative", "asserted"
            clause = after_last(self._clause_end, lead) + " " + before_first(self._clause_end, tail)
            if question := self._question.match(sheet.flow, span[1], span[1] + 60):
                # "Margins involved by carcinoma:" is a form's label, and may be left empty.
                if question.lastgroup is None:
                    return
                value = value if question["yes"] else "negative"
            if self._benign.search(after_last(self._clause_end, lead)):
                ignored = "benign"
            elif self._in_situ.search(clause) and not self._invasive.search(clause):
                ignored = "in situ"
        section = sheet.section_at(cue.start)
        if section == "history" or (section == "gross" and value != "negative"):
            ignored = section
        sheet.add("margins", value, span, "margins.stated", assertion=assertion, ignored=ignored)
