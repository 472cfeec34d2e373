"""Read the Gleason patterns and the grade group of a prostate cancer."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.sheet import Sheet, rules_of, sheet_of

NAME = "oncochart_gleason"

_PAIR = re.compile(
    r"([1-5])(?<![\d+/].)['’]?\s{0,3}(?:\+|plus)\s{0,3}([1-5])(?![\d%]| ?\+)(?:\)?\s{0,3}=\s{0,3}(10|\d))?"
)
_GROUPS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}


@Language.factory(NAME)
class Gleason:
    """Adds findings of the kinds `gleason` ("3+4") and `grade_group`."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._name = book.cue("gleason.name")
        self._cues = Lexicon(book, "gleason.primary", "gleason.group")
        filler = rf"(?:[\s:.,='()_-]|{book.words('gleason.filler')}){{0,24}}+"
        # OCR reads the "/5" of "3/5" as "15".
        pattern = r"([1-5])(?:[/1r]5)?(?![\d%]| ?\+)"
        self._patterns = re.compile(
            rf"{filler}{pattern}[^+]{{0,45}}?{book.words('gleason.secondary')}{filler}{pattern}"
        )
        self._group = re.compile(rf"{filler}([1-5]|iv|v|i{{1,3}})(?![\w%]| ?[+-] ?\d)")
        self._aside = book.cue("gleason.aside", r"[^.;]{0,100}\Z")
        self._resection = Lexicon(book, "procedure.resection")
        self._aside_after = re.compile(r"[\W\d]{0,12}+" + book.words("gleason.aside_after"))
        self._prostate = book.cue("gleason.context")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        is_prostate = "C61" in (sheet.value("site"), sheet.case.site)
        if pairs := list(_PAIR.finditer(sheet.flow)):
            rule = "gleason.sum" if self._resection.occurs(sheet.flow) else "gleason.core"
            for pair in pairs:
                self._read_pair(sheet, pair, is_prostate, rule)
        for cue in self._cues.find(sheet.flow):
            lead, tail = sheet.around(cue.start, cue.end, 80, 140)
            if cue.key == "primary" and (match := self._patterns.match(tail)):
                if is_prostate or self._name.search(lead + sheet.flow[cue.start : cue.end]):
                    span = (cue.start, cue.end + match.end())
                    sheet.add("gleason", f"{match[1]}+{match[2]}", span, "gleason.patterns")
            elif cue.key == "group" and (match := self._group.match(tail)):
                group = _GROUPS.get(match[1]) or int(match[1])
                # ISUP also grades kidney tumours.
                if is_prostate or self._prostate.search(sheet.flow[cue.start : cue.end]):
                    sheet.add(
                        "grade_group", group, (cue.start, cue.end + match.end()), "gleason.group"
                    )
        return doc

    def _read_pair(self, sheet: Sheet, pair: re.Match[str], is_prostate: bool, rule: str) -> None:
        lead, tail = sheet.around(*pair.span(), 130, 50)
        adds_up = pair[3] and int(pair[3]) == int(pair[1]) + int(pair[2])
        if self._name.search(lead[-90:] + " " + tail[:15]) or (is_prostate and adds_up):
            if rule == "gleason.sum" and (
                self._aside.search(lead) or self._aside_after.match(tail)
            ):
                rule = "gleason.aside"
            sheet.add("gleason", f"{pair[1]}+{pair[2]}", pair.span(), rule)
