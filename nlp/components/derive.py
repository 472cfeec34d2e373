"""Work out what a report does not state: T, N, the stage group, final HER2 and the subtype.

Nothing here replaces a stated value.
"""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp import breast
from nlp.deriving import Staging
from nlp.lexicon import Lexicon
from nlp.report import Answer
from nlp.sheet import Sheet, folder_of, rules_of, sheet_of
from nlp.staging import Table, load_tables

NAME = "oncochart_derive"

_USUAL_EDITION = 7
# The first year of diagnosis to which each AJCC edition applies.
_IN_FORCE_FROM = {8: 2018, 7: 2010, 6: 2003, 5: 0}
# ICD-O morphology codes. Gliomas, lymphomas and leukaemias close the list.
_LAST_CARCINOMA = "8579"
_FIRST_WITHOUT_TNM = "9380"


@Language.factory(NAME)
class Derive:
    """Adds derived answers, and findings of the kind `edition`."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._tables = load_tables(folder_of(nlp))
        self._editions = Lexicon(book, "edition")
        self._resection = Lexicon(book, "procedure.resection")
        self._no_resection = Lexicon(book, "procedure.no_resection")
        self._imaging = Lexicon(book, "tnm.imaging_report")
        self._age = re.compile(r"(\d\d)(?<![\d.]..)[ -]?" + book.words("procedure.years_old"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        _grade_group(sheet)
        table = self._tables.of(sheet.case.site, sheet.value("site"))
        _receptors(sheet, table.name == "breast" if table else not sheet.value("site"))
        histology = str(sheet.value("histology") or "")[:4]
        if table is None or histology > _LAST_CARCINOMA:
            table = self._tables.other
        if histology < _FIRST_WITHOUT_TNM:
            staging = Staging(sheet, table, self._edition(sheet), self._age_of(sheet, table))
            # A biopsy or a scan shows only part of the tumour, and gives no pT.
            if self._resection.occurs(sheet.flow) or not self._no_resection.occurs(sheet.flow):
                staging.derive_categories("TN")
            elif "nodes_examined" in sheet.answers and not self._imaging.occurs(sheet.flow):
                staging.derive_categories("N")
            staging.derive_group()
        return doc

    def _edition(self, sheet: Sheet) -> int:
        hits = [hit for hit in self._editions.find(sheet.flow) if hit.key.isdigit()]
        for hit in hits:
            sheet.add("edition", int(hit.key), (hit.start, hit.end), "edition.stated")
        if sheet.case.edition or hits:
            return sheet.case.edition or int(hits[-1].key)
        if date := sheet.case.date:
            return next(edition for edition, year in _IN_FORCE_FROM.items() if date.year >= year)
        return _USUAL_EDITION

    def _age_of(self, sheet: Sheet, table: Table) -> float | None:
        if sheet.case.age is not None or not table.uses_age:
            return sheet.case.age
        ages = {match[1] for match in self._age.finditer(sheet.flow)}
        return float(ages.pop()) if len(ages) == 1 else None


def _grade_group(sheet: Sheet) -> None:
    gleason = sheet.answers.get("gleason")
    if gleason is None:
        return
    primary, secondary = map(int, str(gleason.value).split("+"))
    score = primary + secondary
    group = 1 if score <= 6 else 2 + (primary > 3) if score == 7 else min(score - 4, 5)
    # Of several stated groups, the answer is the one that belongs to the chosen score.
    stated = [f for f in sheet.found("grade_group") if f.value == group and not f.ignored]
    if stated:
        sheet.answers["grade_group"] = Answer(group, stated[0].start, stated[0].end)
    elif "grade_group" not in sheet.answers:
        sheet.answers["grade_group"] = Answer(group, gleason.start, gleason.end, derived=True)


def _receptors(sheet: Sheet, may_be_breast: bool) -> None:
    def status(kind: str) -> str | None:
        return str(sheet.value(kind)) if kind in sheet.answers else None

    her2 = breast.final_her2(status("her2_ihc"), status("her2_ish"))
    if her2 and "her2_ish" not in sheet.conflicts:
        source = sheet.answers["her2_ish" if status("her2_ish") == her2 else "her2_ihc"]
        sheet.answers["her2"] = Answer(her2, source.start, source.end, derived=True)
    grade, ki67 = status("grade"), status("ki67")
    subtype = breast.subtype(
        status("er"),
        status("pr"),
        status("her2"),
        int(grade) if grade else None,
        float(ki67) if ki67 else None,
    )
    if subtype and may_be_breast:
        source = sheet.answers.get("er") or sheet.answers["pr"]
        assumed = ("low Ki-67",) if subtype == "Luminal A" and ki67 is None else ()
        sheet.answers["subtype"] = Answer(subtype, source.start, source.end, True, None, assumed)
