"""Tell which organ a report is about, and which side of a paired one.

A report names many organs. The primary is the one with the most weight, where an operation or a
tumour that belongs to one organ weighs more than the bare name of it.
"""

import re
from collections import Counter

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Hit, Lexicon
from nlp.negation import scopes
from nlp.report import Answer
from nlp.sheet import Sheet, rules_of, sheet_of

NAME = "oncochart_site"

_WEIGHTS = {"site": 5, "site_hint": 1}
# A runner-up with this share of the leader's weight makes a conflict.
_RIVAL = 0.9


@Language.factory(NAME)
class Site:
    """Answers `site`, with a finding for each organ's best cue, and adds findings of `side`."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._cues = Lexicon(book, *_WEIGHTS)
        self._family = {
            code: family
            for family in book.keys("site_family")
            for code in book.entries(f"site_family.{family}")
        }
        self._scopes = scopes(book)
        self._tumour = book.cue("tumours.tumour")
        self._incidental = book.cue("tumours.incidental")
        self._incidental_sites = set(book.entries("tumours.incidental_sites"))
        self._paired = book.entries("side.paired")
        side = f"(?:(?P<left>{book.words('side.left')})|(?P<right>{book.words('side.right')}))"
        filler = rf"(?:[ ,:(-]|{book.words('side.filler')})*+"
        self._before = re.compile(rf"{side}{filler}\Z")
        self._after = re.compile(filler + side)
        self._label = Lexicon(book, "side.label")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        hits = [
            hit for hit in self._cues.find(sheet.flow) if not sheet.is_relatives(hit.start, hit.end)
        ]
        sheet.organs = hits
        if not hits:
            return doc
        mentions = Counter(hit.key for hit in hits)
        families: Counter[str] = Counter()
        best: dict[str, Hit] = {}
        for hit in hits:
            weight = 1 if sheet.section_at(hit.start) == "history" else _WEIGHTS[hit.table]
            families[self._family.get(hit.key, hit.key)] += weight
            if hit.key not in best or _WEIGHTS[hit.table] > _WEIGHTS[best[hit.key].table]:
                best[hit.key] = hit
        if len(families) > 1:
            for code in self._chance_findings(sheet, hits):
                del families[code]
        most = max(families.values())
        leaders = [
            max((c for c in mentions if self._family.get(c, c) == family), key=mentions.__getitem__)
            for family, weight in families.most_common()
            if weight >= _RIVAL * most
        ]
        for code, hit in best.items():
            ignored = None if code in leaders else "other organ"
            sheet.add("site", code, (hit.start, hit.end), f"{hit.table}.{code}", ignored=ignored)
        if len(leaders) > 1:
            sheet.conflicts["site"] = tuple(leaders)
            return doc
        code = leaders[0]
        sheet.answers["site"] = Answer(code, best[code].start, best[code].end)
        if code in self._paired:
            self._sides(sheet, [hit for hit in hits if hit.key == code])
        return doc

    def _chance_findings(self, sheet: Sheet, hits: list[Hit]) -> set[str]:
        """The organs that came out with another, if that other has a tumour of its own."""
        codes = self._incidental_sites.intersection(hit.key for hit in hits)
        if not codes:
            return codes
        cues = [hit for hit in hits if hit.table == "site" and hit.key not in codes]
        operated = {hit.key for hit in cues if self._incidental.match(sheet.flow, hit.start)}
        has_tumour = any(
            hit.key in operated
            and self._tumour.search(sheet.flow, hit.start, hit.end)
            and self._scopes.assertion(sheet.joined, hit.start, hit.end) == "asserted"
            for hit in cues
        )
        return codes if has_tumour else set()

    def _sides(self, sheet: Sheet, organs: list[Hit]) -> None:
        seen = set()
        for hit in [*self._label.find(sheet.flow), *organs]:
            lead, tail = sheet.around(hit.start, hit.end, 40, 40)
            labelled = hit.key == "label"
            if not labelled and (match := self._before.search(lead)):
                offset = hit.start - len(lead)
            elif match := self._after.match(tail):
                offset = hit.end
            else:
                continue
            side = str(match.lastgroup)
            span = (offset + match.start(side), offset + match.end(side))
            if span not in seen:
                seen.add(span)
                past = "history" if sheet.section_at(hit.start) == "history" else None
                rule = "side.labelled" if labelled else "side.described"
                sheet.add("side", side, span, rule, ignored=past)
