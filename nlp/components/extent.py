"""Read how far the tumour has spread: the facts, besides size, on which T and N depend."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Hit, Lexicon
from nlp.negation import scopes
from nlp.report import Assertion
from nlp.sheet import Sheet, after_last, before_first, folder_of, rules_of, sheet_of
from nlp.staging import load_tables

NAME = "oncochart_extent"


@Language.factory(NAME)
class Extent:
    """Adds findings of the kind `extent`, for the features that the site's staging table uses.

    A cue of the table `extent` says it all ("extraprostatic extension"). One of `invaded` is
    only a structure ("subserosa"), and counts beside a word of invasion. One of `station` is
    where a node with tumour lay.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._tables = load_tables(folder_of(nlp))
        self._cues = {
            table.name: Lexicon(
                book,
                *(
                    f"{kind}.{feature}"
                    for kind in ("extent", "invaded")
                    for feature in book.keys(kind)
                    if feature in table.features
                ),
            )
            for table in self._tables.all
        }
        self._stations = Lexicon(book, "station")
        self._scopes = scopes(book)
        self._invades = book.cue("spread.invades")
        self._invaded = re.compile(r"[ :,-]*+" + book.words("spread.invaded_after"))
        self._short_of = book.cue("spread.short_of")
        self._spared = re.compile(r"[ a-z]{0,25}?[ :,-]*+" + book.words("spread.spared_after"))
        self._unknown = re.compile(r"[^.:]{0,30}:[ .]*+" + book.words("invasion.unknown"))
        self._empty_field = re.compile(
            r" ?: *+(?:\n\s*+)?[a-z ]{8,40}:(?! ?(?:no|yes|present|absent))"
        )
        self._clause_end = book.clause_end()

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        table = self._tables.of(sheet.case.site, sheet.value("site"))
        if table is None:
            return doc
        for hit in self._cues[table.name].find(sheet.flow):
            if assertion := self._assertion(sheet, hit):
                section = sheet.section_at(hit.start)
                # What the naked eye took for invasion must be confirmed under the microscope.
                ignored = section if section in ("history", "gross") else None
                rule, span = f"{hit.table}.{hit.key}", (hit.start, hit.end)
                sheet.add("extent", hit.key, span, rule, assertion=assertion, ignored=ignored)
        involved = [f for f in sheet.found("nodes_positive") if f.value]
        for finding in involved + [f for f in sheet.found("nodes") if f.value == "positive"]:
            start = max(0, finding.start - 160)
            stations = self._stations.find(sheet.flow[start : finding.end + 25])
            near = [hit for hit in stations if hit.key in table.features]
            if near and not finding.ignored:
                hit = min(near, key=lambda hit: abs(start + hit.end - finding.start))
                span = (start + hit.start, start + hit.end)
                sheet.add("extent", hit.key, span, f"station.{hit.key}")
        return doc

    def _assertion(self, sheet: Sheet, hit: Hit) -> Assertion | None:
        lead, tail = sheet.around(hit.start, hit.end, 130, 70)
        if self._unknown.match(tail) or self._empty_field.match(tail):
            return None
        lead, tail = after_last(self._clause_end, lead), before_first(self._clause_end, tail)
        if hit.table == "invaded" and not self._invaded.match(tail):
            if not self._invades.search(lead):
                return None
            if self._short_of.search(after_last(self._invades, lead)):
                return None
        if self._spared.match(tail):
            return "negated"
        return self._scopes.assertion(sheet.joined, hit.start, hit.end)
