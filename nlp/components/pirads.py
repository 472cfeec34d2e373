"""Read stated PI-RADS scores."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.sheet import Sheet, rules_of, sheet_of

NAME = "oncochart_pirads"

_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}


@Language.factory(NAME)
class Pirads:
    """Adds a finding of the kind `pirads` for each score, so one for each lesion."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        score = f"(?P<score>{book.form('pirads.score')}){book.form('pirads.end')}"
        filler = (
            rf"(?:{book.form('pirads.version')}|{book.words('pirads.filler')}"
            rf"|[ :=,()\[\]®™#*-]|\n(?! *\d[.)] +\w)){{0,40}}+"
        )
        self._score = re.compile(f"{book.form('pirads.name')}{filler}{score}")
        self._range = re.compile(f" ?{book.words('pirads.range')} ?{score}")
        self._change = re.compile(
            f"(?:[^.;\\n]{{0,40}}?{book.words('pirads.now')}|[ ]?{book.words('pirads.became')})"
            rf"{filler}{score}(?! [a-z])"
        )
        self._from = book.cue("pirads.changed_from", r" *(?:an? )?\Z")
        self._threshold = re.compile(" ?" + book.words("pirads.threshold"))
        self._legend = re.compile(book.form("pirads.legend"))
        sequence = book.words("pirads.sequence")
        self._sequence_before = re.compile(
            rf"(?:[\n.;,:(-]|\A) *{sequence}(?:[ :-]|{book.words('pirads.filler')})*+\Z"
        )
        self._sequence_after = re.compile(
            rf" {book.words('pirads.on')} {sequence}| ?\({sequence}\)"
        )

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        for match in self._score.finditer(sheet.lower):
            self._read(sheet, match)
        return doc

    def _read(self, sheet: Sheet, match: re.Match[str]) -> None:
        lead, tail = sheet.before(match.start(), 40), sheet.after(match.end(), 150)
        change = self._change.match(tail)
        if change and change[0].split()[0] in ("to", "a") and not self._from.search(lead):
            change = None  # "PI-RADS 3 to 4" is a range, unless it follows "from"
        if change:
            sheet.add("pirads", _number(match), match.span(), "pirads.stated", ignored="history")
            span = (match.end() + change.start("score"), match.end() + change.end("score"))
            sheet.add("pirads", _number(change), span, "pirads.changed")
        elif upper := self._range.match(tail):
            span = (match.start(), match.end() + upper.end())
            highest = max(_number(match), _number(upper))
            ignored = "legend" if abs(_number(upper) - _number(match)) == 4 else "range"
            sheet.add("pirads", highest, span, "pirads.stated", ignored=ignored)
        else:
            reason = self._not_a_score(_number(match), lead, tail)
            sheet.add("pirads", _number(match), match.span(), "pirads.stated", ignored=reason)

    def _not_a_score(self, score: int, lead: str, tail: str) -> str | None:
        if self._threshold.match(tail):
            return "threshold"
        if score == 1 and self._legend.match(tail):
            return "legend"
        if self._sequence_before.search(lead) or self._sequence_after.match(tail):
            return "sequence"
        return None


def _number(match: re.Match[str]) -> int:
    return _ROMAN.get(match["score"]) or int(match["score"][-1])
