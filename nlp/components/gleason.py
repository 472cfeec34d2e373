"""Read the Gleason patterns and the grade group of a prostate cancer."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.sheet import Sheet, after_last, rules_of, sheet_of

NAME = "oncochart_gleason"

_PAIR = re.compile(
    r"([1-5])(?<![\d+/].)['’]?\s{0,3}(?:\+|plus)\s{0,3}([1-5])(?![\d%]| ?\+)(?:\)?\s{0,3}=\s{0,3}(10|\d))?"
)
# Two patterns with anything short between them, which count only if a sum beside them agrees.
_LOOSE_PAIR = re.compile(r"(?<![\w.])(?=([2-5s])(?:\W{1,4}|\W?(?:t|and|4-)\W?)([2-5s])(?![\w%]))")
_SUM = re.compile(r"(?<![\d./])(10|[6-9])(?![\d%]|[.,]\d)")
_OF_SUM = {"6": "3+3", "7a": "3+4", "7b": "4+3", "10": "5+5"}
_GROUPS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}
_PATTERNS = {**_GROUPS, "s": 5}


def _checked_pair(text: str) -> tuple[str, int] | None:
    """The first two patterns that add up to a score in the text, and where they end."""
    sums = {int(total) for total in _SUM.findall(text)}
    for pair in _LOOSE_PAIR.finditer(text):
        primary, secondary = (int(part.replace("s", "5")) for part in pair.groups())
        if primary + secondary in sums and not text[: pair.start()].endswith("'"):
            return f"{primary}+{secondary}", pair.end(2)
    return None


@Language.factory(NAME)
class Gleason:
    """Adds findings of the kinds `gleason` ("3+4") and `grade_group`."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._name = book.cue("gleason.name")
        self._cues = Lexicon(book, "gleason.primary", "gleason.group")
        filler = rf"(?:[\s:.,='()_-]|{book.words('gleason.filler')}){{0,24}}+"
        # OCR reads the "/5" of "3/5" as "15".
        pattern = r"([1-5]|s(?=/5))(?:[/1r]5)?(?![\d%]| ?\+)"
        self._patterns = re.compile(
            rf"{filler}{pattern}[^+]{{0,45}}?{book.words('gleason.secondary')}{filler}{pattern}"
        )
        self._group = re.compile(rf"{filler}([1-5]|iv|v|i{{1,3}})(?![\w%]| ?[+-] ?\d)")
        self._names = Lexicon(book, "gleason.name")
        label = rf"(?:'s|{filler}{book.words('gleason.total')}){{0,4}}+{filler}"
        gloss = rf"(?: ?\((?:\d\d? ?%|{book.words('gleason.role')})\))?"
        self._glossed = re.compile(
            rf"{label}(?:(?:10|[6-9]){filler})?([3-5]|iii|iv|v){gloss}"
            rf"(?: ?\+|(?<=\)) and){filler}([3-5s]|iii|iv|v)(?![\w%])"
        )
        self._total = re.compile(rf"{label}(10|7[ab]|6)(?![\w%]|[.,]\d| ?[%+-]| ?\(\d| or )")
        self._primary_and_total = re.compile(
            rf"{filler}{pattern}[^+]{{0,60}}?{book.words('gleason.total')}{label}(10|[6-9])(?!\d)"
        )
        self._seven = re.compile(
            rf"{label}7(?:/10)?[ ,(a-z]{{1,8}}?(?:{book.words('gleason.group')}{filler}(?P<group>[23])"
            rf"|{book.words('gleason.primary')}{filler}(?P<primary>[34]))(?![\w%])"
        )
        self._lesser = book.cue("gleason.lesser", r"[^.;]{0,70}\Z")
        self._overall = book.cue("gleason.overall", rf"{label}(?:(?:10|[6-9]){filler})?\Z")
        self._operation = re.compile("ectomy")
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
        # The other forms take two more scans, which a report of other organs alone is spared.
        if not is_prostate and sheet.organs and all(hit.key != "C61" for hit in sheet.organs):
            return doc
        for cue in self._cues.find(sheet.flow):
            lead, tail = sheet.around(cue.start, cue.end, 80, 140)
            if cue.key == "primary" and (match := self._patterns.match(tail)):
                if is_prostate or self._name.search(lead + sheet.flow[cue.start : cue.end]):
                    span = (cue.start, cue.end + match.end())
                    sheet.add(
                        "gleason",
                        "+".join(match.groups()).replace("s", "5"),
                        span,
                        "gleason.patterns",
                    )
            elif cue.key == "group" and (match := self._group.match(tail)):
                group = _GROUPS.get(match[1]) or int(match[1])
                # ISUP also grades kidney tumours.
                if is_prostate or self._prostate.search(sheet.flow[cue.start : cue.end]):
                    sheet.add(
                        "grade_group", group, (cue.start, cue.end + match.end()), "gleason.group"
                    )
        if all(
            found.section == "history" or found.rule == "gleason.aside"
            for found in sheet.found("gleason")
        ):
            self._read_damaged(sheet, is_prostate)
        return doc

    def _read_damaged(self, sheet: Sheet, is_prostate: bool) -> None:
        """Try the rarer spellings, and those that OCR has left only partly legible."""
        plain = {finding.start for finding in sheet.found("gleason")}
        for name in self._names.find(sheet.flow):
            lead, tail = sheet.around(name.start, name.end, 130, 45)
            if not plain.isdisjoint(range(name.end, name.end + 45)):
                continue
            rule = "gleason.aside" if self._is_aside(lead, "") else "gleason.sum"
            if match := self._glossed.match(tail):
                value = "+".join(str(_PATTERNS.get(part, part)) for part in match.groups())
                sheet.add("gleason", value, (name.start, name.end + match.end()), rule)
            elif checked := _checked_pair(tail):
                sheet.add("gleason", checked[0], (name.start, name.end + checked[1]), rule)
            elif rule == "gleason.sum" and is_prostate and (match := self._total.match(tail)):
                span = (name.start, name.end + match.end())
                sheet.add("gleason", _OF_SUM[match[1]], span, "gleason.total")
            elif rule == "gleason.sum" and is_prostate and (match := self._seven.match(tail)):
                value = "3+4" if match["group"] == "2" or match["primary"] == "3" else "4+3"
                sheet.add("gleason", value, (name.start, name.end + match.end()), "gleason.total")
        for cue in self._cues.find(sheet.flow) if is_prostate else ():
            match = self._primary_and_total.match(sheet.flow[cue.end : cue.end + 140])
            if cue.key == "primary" and match:
                first = int(match[1].replace("s", "5"))
                if 3 <= (rest := int(match[2]) - first) <= 5:
                    span = (cue.start, cue.end + match.end())
                    sheet.add("gleason", f"{first}+{rest}", span, "gleason.total")

    def _is_aside(self, lead: str, tail: str) -> bool:
        """A biopsy named before the operation is not what the score is of."""
        lead = after_last(self._operation, lead)
        return bool(
            self._aside.search(lead) or self._lesser.search(lead) or self._aside_after.match(tail)
        )

    def _read_pair(self, sheet: Sheet, pair: re.Match[str], is_prostate: bool, rule: str) -> None:
        lead, tail = sheet.around(*pair.span(), 130, 50)
        adds_up = pair[3] and int(pair[3]) == int(pair[1]) + int(pair[2])
        if self._name.search(lead[-90:] + " " + tail[:15]) or (is_prostate and adds_up):
            if rule == "gleason.sum" and self._overall.search(lead[-45:]):
                rule = "gleason.aside" if self._aside.search(lead[-60:]) else "gleason.overall"
            elif rule == "gleason.sum" and self._is_aside(lead, tail):
                rule = "gleason.aside"
            sheet.add("gleason", f"{pair[1]}+{pair[2]}", pair.span(), rule)
