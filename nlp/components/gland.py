"""Read what a prostate MRI says of the whole gland: volume, PSA, PSA density and spread."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.lexicon import Lexicon
from nlp.mri import is_prostate_mri
from nlp.negation import scopes
from nlp.sheet import Sheet, after_last, rules_of, sheet_of

NAME = "oncochart_gland"

_NUMBER = r"(?P<number>(?:\d{1,4}(?:[.,]\d{1,3})?+|\.\d{1,3}))(?![\d%]|[/.-]\d)"
_DATE = r"(?:\d{1,4}[/.-]\d{1,2}[/.-]\d{1,4}|\d{1,2}/\d{2,4}|(?:19|20)\d\d(?![.,]?\d| ?[nu]g))"
_NOT_A_LEVEL = re.compile(r" ?(?:%|x\b|[cm]m\b|(?:day|week|month|year)s?|[年月天周]|余)")
_VOLUMES_ML = (5, 1000)
_VERDICTS = {"asserted": "present", "negated": "absent", "uncertain": "uncertain"}


@Language.factory(NAME)
class Gland:
    """Sets `is_prostate_mri`, and adds findings of the kinds `prostate_volume_ml`, `psa`,
    `psa_density`, `epe` and `svi`."""

    def __init__(self, nlp: Language, name: str) -> None:
        self._book = book = rules_of(nlp)
        self._scopes = scopes(book)
        gap = rf"(?:{book.words('gland.changed', 'gland.filler')}|{_DATE}|[\s:=,()~≈-])" + "{0,30}+"
        self._level = re.compile(
            f"(?:(?P<density>{book.words('gland.density')})|{book.words('gland.psa')}){gap}{_NUMBER}"
        )
        self._other_psa = book.cue("gland.other_psa", r"[ -]?\Z")
        self._past = book.cue("gland.past", r"[^\d,.;]{0,12}\Z")
        unit = book.form("gland.unit")
        self._volume = re.compile(rf"(?<![\d.])(?<!\d,){_NUMBER}[ -]?{unit}(?![a-z/])")
        self._labelled_volume = re.compile(rf"\({unit}\)[ :=]*+{_NUMBER}")
        self._of_gland = re.compile(book.words("gland.volume", "gland.organ"))
        self._organ, self._other = book.cue("gland.organ"), book.cue("gland.other_volume")
        self._organ_after = re.compile(r" ?" + book.words("gland.organ"))
        self._spread = Lexicon(book, "epe.spared", "svi.spared", "epe.name", "svi.name")
        self._clause_end = book.clause_end(r"\n")
        self._unknown = re.compile(r"[ :]*+" + book.words("invasion.unknown"))

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        sheet.is_prostate_mri = is_prostate_mri(sheet, self._book)
        if sheet.is_prostate_mri:
            self._read_levels(sheet)
            self._read_volume(sheet)
            self._read_spread(sheet)
        return doc

    def _read_levels(self, sheet: Sheet) -> None:
        for match in self._level.finditer(sheet.lower):
            lead, value = sheet.before(match.start(), 30), _value(match)
            if self._other_psa.search(lead) or _NOT_A_LEVEL.match(sheet.after(match.end(), 12)):
                continue
            kind = "psa_density" if match["density"] else "psa"
            past = "history" if self._past.search(lead) else None
            sheet.add(kind, value, match.span("number"), f"gland.{kind}", ignored=past)

    def _read_volume(self, sheet: Sheet) -> None:
        for pattern in (self._volume, self._labelled_volume):
            for match in pattern.finditer(sheet.lower):
                lead = after_last(self._clause_end, sheet.before(match.start(), 150))
                named = self._organ_after.match(sheet.after(match.end(), 15))
                if not named and (
                    not self._of_gland.search(lead)
                    or self._other.search(after_last(self._organ, lead))
                ):
                    continue
                if _VOLUMES_ML[0] <= (value := _value(match)) <= _VOLUMES_ML[1]:
                    past = "history" if self._past.search(lead[-30:]) else None
                    sheet.add(
                        "prostate_volume_ml",
                        value,
                        match.span("number"),
                        "gland.volume",
                        ignored=past,
                    )

    def _read_spread(self, sheet: Sheet) -> None:
        for key, start, end, kind in self._spread.find(sheet.lower):
            # The cue may stand inside the phrase: "seminal vesicles are not involved".
            inner = self._scopes.assertion(sheet.joined, end - 1, end)
            assertion = self._scopes.assertion(sheet.joined, start, end)
            assertion = inner if assertion == "asserted" else assertion
            if key == "spared":
                value = "absent"
            elif assertion == "asserted" and self._unknown.match(sheet.after(end, 40)):
                continue
            else:
                value = _VERDICTS[assertion]
            asked = "history" if sheet.section_at(start) in ("history", "technique") else None
            sheet.add(kind, value, (start, end), f"{kind}.{key}", ignored=asked)


def _value(match: re.Match[str]) -> float:
    return float(match["number"].replace(",", "."))
