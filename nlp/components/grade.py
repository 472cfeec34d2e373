"""Read the histological grade of the invasive tumour, from 1 to 4."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Hit, Lexicon
from nlp.sheet import Sheet, after_last, rules_of, sheet_of

NAME = "oncochart_grade"

_NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_DIFFERENTIATION = {"well": 1, "moderate": 2, "poor": 3}
_GRADE = r"g?([1-4]|iv|i{1,3})(?![\w%+]|[.,]\d| ?[cm]m| \+)"
_RANGE = re.compile(r" ?(?:-|to) ?g?([1-4]|iv|i{1,3})\b")
_SCORES = re.compile(r"[\s:(]*+[1-3] ?\+ ?[1-3] ?\+ ?[1-3] ?= ?([3-9])")


@Language.factory(NAME)
class Grade:
    """Adds findings of the kind `grade`. Of a range such as "2 to 3", the higher is taken."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        keys = ("score", "name", "code", "poor", "moderate", "well")
        self._cues = Lexicon(book, *(f"grade.{key}" for key in keys))
        filler = (
            rf"(?:[\s:=,-]|\([^()]{{0,40}}\)(?= ?:)|[(.]|{book.words('grade.filler')}){{0,20}}+"
        )
        self._value = re.compile(filler + _GRADE)
        self._score = re.compile(filler + r"([3-9])(?![\d+]| \+|\.\d)")
        self._system = book.cue("grade.system")
        self._other = book.cue("grade.other", r"[^.;:\n]{0,22}\Z")
        self._part = book.cue("grade.part", r"[ (]*\Z")
        self._in_situ = book.cue("grade.in_situ")
        self._invasive = book.cue("grade.invasive")
        self._other_after = re.compile(r"[^.;,\n]{0,12}?" + book.words("grade.other_after"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        if sheet.value("site") != "C61":  # The prostate's grade is Gleason's.
            for cue in self._cues.find(sheet.flow):
                self._read(sheet, cue)
        return doc

    def _read(self, sheet: Sheet, cue: Hit) -> None:
        lead, tail = sheet.around(cue.start, cue.end, 70, 80)
        end, rule = cue.end, "grade.stated"
        if cue.key in _DIFFERENTIATION:
            grade, rule = _DIFFERENTIATION[cue.key], "grade.differentiation"
        elif cue.key == "code":
            # "G2" is also a tissue block, unless a tumour or its stage stands beside it.
            if sheet.section_at(cue.start) == "gross" or not self._invasive.search(lead[-50:]):
                return
            grade, rule = int(sheet.flow[end - 1]), "grade.code"
        elif match := _SCORES.match(tail) or (cue.key == "score" and self._score.match(tail)):
            grade, rule = 1 + (int(match[1]) > 5) + (int(match[1]) > 7), "grade.score"
            end += match.end()
        elif cue.key == "name" and (match := self._value.match(tail)):
            match = _RANGE.match(tail, match.end()) or match
            grade, end = _NUMERALS.get(match[1]) or int(match[1]), end + match.end()
            if self._system.search(lead[-25:] + " " + tail[: match.end()]):
                rule = "grade.system"
        else:
            return
        # The nuclear grade is one part of a breast cancer's grade, but all of a kidney cancer's.
        is_part = self._part.search(lead[-20:]) and sheet.value("site") != "C64"
        if self._other.search(lead[-40:]) or (is_part and "fuhrman" not in lead):
            return
        in_situ = self._in_situ.search(lead) and not self._invasive.search(
            after_last(self._in_situ, lead)
        )
        other = self._other_after.match(sheet.flow[end : end + 50])
        is_named = rule in ("grade.system", "grade.score")
        ignored = "in situ" if (in_situ or other) and not is_named else None
        sheet.add("grade", grade, (cue.start, end), rule, ignored=ignored)
