"""Read whether a prostate MRI shows extraprostatic extension or seminal vesicle invasion."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.negation import scopes
from nlp.sheet import Sheet, after_last, before_first, rules_of, sheet_of

NAME = "oncochart_spread"

_VERDICTS = {"asserted": "present", "negated": "absent", "uncertain": "uncertain"}
_REACH = 90


@Language.factory(NAME)
class Spread:
    """Adds findings of the kinds `epe` and `svi`: "present", "absent" or "uncertain".

    A `name` says it all. A `structure`, the capsule or the vesicles, takes the nearest word of its
    clause that says invaded or sound.
    """

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._scopes, self._clause_end = scopes(book), book.clause_end(r"\n")
        self._cues = Lexicon(
            book, "epe.spared", "epe.name", "svi.name", "epe.structure", "svi.structure"
        )
        self._state = re.compile(
            f"(?P<sound>{book.words('mri_spread.sound')})|{book.words('mri_spread.invaded')}"
        )
        answers = (
            f"(?P<{key}>{book.words(f'mri_spread.{key}')})"
            for key in ("unknown", "uncertain", "absent", "present")
        )
        self._answer = re.compile(rf"(?: ?\([a-z]{{3}}\))?[ :=]*+(?:{'|'.join(answers)})")
        self._doubt = book.cue("mri_spread.uncertain")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        if not sheet.is_prostate_mri:
            return doc
        text = sheet.tidy.lower()
        for key, start, end, kind in self._cues.find(text):
            value = "absent" if key == "spared" else self._verdict(sheet, text, key, start, end)
            if value and value != "unknown":
                asked = "history" if sheet.section_at(start) in ("history", "technique") else None
                sheet.add(kind, value, (start, end), f"{kind}.{key}", ignored=asked)
        return doc

    def _verdict(self, sheet: Sheet, text: str, key: str, start: int, end: int) -> str | None:
        answer = self._answer.match(text, end, end + _REACH)
        if answer and (key == "name" or answer.lastgroup == "absent"):
            return answer.lastgroup
        if key == "name":
            return self._asserted(sheet, text, start, end)
        lead = after_last(self._clause_end, text[max(0, start - _REACH) : start])
        tail = before_first(self._clause_end, text[end : end + _REACH])
        states = self._state.finditer(text, start - len(lead), end + len(tail))
        nearest = min(
            states, key=lambda one: max(one.start() - end, start - one.end()), default=None
        )
        if nearest is None:
            return None
        verdict = self._asserted(sheet, text, *nearest.span())
        if nearest["sound"]:
            return (
                "absent" if verdict == "present" or re.match("no |未|无|無", nearest[0]) else None
            )
        return verdict

    def _asserted(self, sheet: Sheet, text: str, start: int, end: int) -> str:
        verdict = _VERDICTS[self._scopes.assertion(sheet.tidy, start, end)]
        tail = re.split("[,;]", before_first(self._clause_end, text[end : end + 40]))[0]
        return "uncertain" if verdict == "present" and self._doubt.search(tail) else verdict
