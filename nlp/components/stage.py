"""Read the stated AJCC or UICC stage group."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.sheet import after_last, rules_of, sheet_of

NAME = "oncochart_stage"

_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV"}


@Language.factory(NAME)
class Stage:
    """Adds findings of the kind `stage`. Other staging systems are left out."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._stage = re.compile(
            rf"{book.form('stage.name')}(?:{book.words('stage.filler')}|[\s:=.,()/-]){{0,24}}?"
            f"(?<![a-z])(?P<prefix>y?[pc]?)(?P<group>{book.form('stage.group')})"
            f"(?P<letter>{book.form('stage.letter')})?+{book.form('stage.end')}"
        )
        self._other = book.cue("stage.other_system")
        # In "stage II (FIGO IIB)" the other system brings its own value.
        self._other_after = re.compile(
            rf"[ (]*+(?:[a-z]+ )?{book.words('stage.other_system')}"
            r"(?![ :]*+(?:sta[gd]|[iv]+[abc]?\b))"
        )
        self._own = book.cue("stage.own_system")
        self._axis = re.compile(r"(?<![a-z])[pc]?[tnm][ -]?\Z")
        self._clinical = book.cue("tnm.clinical", r"(?:\W|tnm|ajcc)*+\Z")
        self._range = re.compile(book.form("stage.range"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        for match in self._stage.finditer(sheet.lower):
            lead, tail = sheet.before(match.start(), 60), sheet.after(match.end(), 30)
            if match.start() and lead[-1].isalpha() and lead[-1] not in "pc":
                continue
            if self._axis.search(lead) or self._is_other_system(lead + match[0], tail):
                continue
            group = match["group"]
            if ". " in match[0][-5:] and not match["letter"] and len(group) == 1:
                continue  # a list's next item, or the pronoun
            numeral = _ROMAN.get(group) or re.sub("[l1|]", "i", group).upper()
            clinical = "c" in match["prefix"] or self._clinical.search(lead + " ")
            ignored = "clinical" if clinical or "clinic" in match[0] else None
            sheet.add(
                "stage",
                numeral + (match["letter"] or "").strip(" -").upper(),
                match.span(),
                "stage.stated",
                prefix=match["prefix"].rstrip("pc"),
                ignored="range" if self._range.match(tail) else ignored,
            )
        return doc

    def _is_other_system(self, phrase: str, tail: str) -> bool:
        # The system named last counts: "FIGO grade 2, AJCC stage I".
        if self._other.search(phrase):
            return not self._own.search(after_last(self._other, phrase))
        return bool(self._other_after.match(tail))
