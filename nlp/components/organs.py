"""In a report of tumours in two organs, set aside what is stated of the lesser one."""

import re
from bisect import bisect_right
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Hit
from nlp.negation import scopes
from nlp.report import CATEGORIES, Finding
from nlp.sheet import Sheet, folder_of, rules_of, sheet_of
from nlp.staging import load_tables

NAME = "oncochart_organs"

_TIED = (*CATEGORIES, "stage", "size_mm", "grade")
# How far an organ's heading or tumour governs, and how far the label of one field does.
_REACH = 500
_FIELD_REACH = 30


@Language.factory(NAME)
class Organs:
    """Sets `ignored` to "other organ" on a stage, size or grade that another organ heads.

    A heading ("TNM (prostate):") decides alone. The name of a tumour decides only where the main
    site has a value of the same kind, since a stage that ends a report may be any tumour's.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._tables = load_tables(folder_of(nlp))
        self._scopes = scopes(book)
        self._label_before = book.cue("tumours.label_before", r"[ .]*+\((?:[a-z]++ )?\Z")
        self._label_after = re.compile(" " + book.words("tumours.label_after"))
        self._tumour = re.compile(r"[^.;:\n]{0,25}?" + book.words("tumours.tumour"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        site = sheet.case.site or sheet.value("site")
        organs = {code: self._organ(code) for code in {hit.key for hit in sheet.organs}}
        if site is None or len(set(organs.values())) < 2:
            return doc
        main = self._organ(str(site))
        tied = [finding for finding in sheet.findings if finding.kind in _TIED and finding.counts]
        if not tied or main not in organs.values():
            return doc
        values = {(finding.kind, finding.value) for finding in tied}
        has_rivals = len(values) > len({kind for kind, _ in values})
        heads = [
            (hit, reach, is_heading)
            for hit in sheet.organs
            for reach, is_heading in [self._head(sheet, hit, has_rivals)]
            if reach
        ]
        if all(organs[hit.key] == main for hit, _, _ in heads):
            return doc
        stated_for_main = set()
        others: dict[Finding, bool] = {}
        for finding in tied:
            index = bisect_right(heads, finding.start, key=lambda head: head[0].start) - 1
            if index < 0:
                continue
            hit, reach, is_heading = heads[index]
            if finding.start - hit.end > reach:
                continue
            if organs[hit.key] == main:
                stated_for_main.add(finding.kind)
            else:
                others[finding] = is_heading
        sheet.findings = [
            replace(finding, ignored="other organ")
            if finding in others and (others[finding] or finding.kind in stated_for_main)
            else finding
            for finding in sheet.findings
        ]
        return doc

    def _organ(self, site: str) -> str:
        """Sites that share a staging table, such as colon and rectum, are one organ."""
        table = self._tables.of(site, None)
        return table.name if table and table is not self._tables.other else site

    def _head(self, sheet: Sheet, hit: Hit, with_tumours: bool) -> tuple[int, bool]:
        """How far this mention of an organ governs, if at all, and whether it is a heading."""
        flow = sheet.flow
        if flow.startswith(")", hit.end) and self._label_before.search(sheet.before(hit.start, 25)):
            return _FIELD_REACH, True
        if self._label_after.match(flow, hit.end):
            return _REACH, True
        tumour = self._tumour.match(flow, hit.start) if with_tumours else None
        if tumour and self._scopes.assertion(sheet.joined, *tumour.span()) == "asserted":
            return _REACH, False
        return 0, False
