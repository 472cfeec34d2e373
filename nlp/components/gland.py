"""Read a prostate MRI's figures for the whole gland: volume, PSA and PSA density."""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.mri import is_prostate_mri
from nlp.sheet import Sheet, after_last, before_first, rules_of, sheet_of

NAME = "oncochart_gland"

_NUMBER = r"(?<![\d.a-z])(?<!\d,)(?P<number>\d{1,4}(?:[.,]\d{1,3})?+|\.\d{1,3})(?![\d%]|[/.-]\d)"
_DATE = re.compile(
    r"\d{1,4}[/.-]\d{1,2}[/.-]\d{1,4}|\d{1,2}/\d{2,4}|(?:19|20)\d\d(?![.,]?\d| ?[nu]g)(?:-\d\d)?"
    r"|\d{1,4}[年月日]"
)
_VOLUMES_ML = (5, 1000)
_DENSEST = 50
# Between a name and its value.
_MOST_WORDS, _WIDTH = 6, 110


@Language.factory(NAME)
class Gland:
    """Sets `is_prostate_mri`, and adds findings of the kinds `prostate_volume_ml`, `psa` and
    `psa_density`."""

    def __init__(self, nlp: Language, name: str) -> None:
        self._book = book = rules_of(nlp)
        self._name = re.compile(
            f"(?P<density>{book.words('gland.density')})|{book.words('gland.psa')}"
        )
        self._number = re.compile(rf"{_NUMBER}(?![ -]?{book.words('gland.not_level')})")
        self._other_psa = book.cue("gland.other_psa", r"[ -]?\Z")
        self._topic_end = book.clause_end(r"\n", book.words("gland.other_topic", "gland.density"))
        self._past = book.cue("gland.past", r"[^\d,.;]{0,14}\Z")
        self._latest = book.cue("gland.latest", r"[^\d]{0,12}\Z")
        self._latest_after = re.compile(r"[a-z/ ]{0,8}\(" + book.words("gland.latest"))
        unit, volume = book.form("gland.unit"), book.words("gland.volume")
        self._volumes = [
            re.compile(rf"{_NUMBER}[ -]{{0,2}}{unit}(?![a-z/])"),
            re.compile(
                rf"(?:\({unit}\)|{volume})[ :=]*+{_NUMBER}(?![ -]{{0,2}}(?:{unit}|x|\*|[cm]m))"
            ),
        ]
        self._organ, self._other = book.cue("gland.organ"), book.cue("gland.other_volume")
        self._of_gland = re.compile(book.words("gland.organ", "gland.volume"))
        self._clause_end = book.clause_end(r"\n")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        sheet.is_prostate_mri = is_prostate_mri(sheet, self._book)
        if sheet.is_prostate_mri:
            text = _DATE.sub(lambda date: " " * len(date[0]), sheet.tidy.lower())
            self._read_levels(sheet, text)
            self._read_volume(sheet, text)
        return doc

    def _read_levels(self, sheet: Sheet, text: str) -> None:
        for name in self._name.finditer(text):
            lead = text[max(0, name.start() - 30) : name.start()]
            tail = before_first(self._topic_end, text[name.end() : name.end() + _WIDTH])
            found = list(self._number.finditer(text, name.end(), name.end() + len(tail) + 8))
            found = [one for one in found if one.start() < name.end() + len(tail)]
            if not found or self._other_psa.search(lead):
                continue
            gap = text[name.end() : found[0].start()]
            if len(gap.split()) > _MOST_WORDS or re.search("[<>≤≥]", gap):
                continue
            # Of "from 4.1 to 6.3" and the like, the present one.
            latest = [
                one
                for one in found
                if self._latest.search(text[name.end() : one.start()])
                or self._latest_after.match(text, one.end())
            ]
            match, kind = (
                (latest or found)[-1 if latest else 0],
                "psa_density" if name["density"] else "psa",
            )
            if kind == "psa" or (_value(match) < _DENSEST and not match["number"].isdigit()):
                earlier = self._past.search(lead) or (not latest and self._past.search(gap))
                past = "history" if earlier and not re.search(r"\bwas\b", gap) else None
                sheet.add(kind, _value(match), match.span("number"), f"gland.{kind}", ignored=past)

    def _read_volume(self, sheet: Sheet, text: str) -> None:
        for match in (one for pattern in self._volumes for one in pattern.finditer(text)):
            start, value = match.start("number"), _value(match)
            lead = after_last(self._clause_end, text[max(0, start - 150) : start])
            tail = before_first(self._clause_end, text[match.end() : match.end() + 30])
            is_named = self._organ.match(tail.lstrip())
            about = after_last(self._organ, lead) + " ".join(
                re.split("[,(]| with ", tail)[0].split()[:3]
            )
            if not is_named and (
                self._other.search(about) or sheet.section_at(start) == "technique"
            ):
                continue
            if _VOLUMES_ML[0] <= value <= _VOLUMES_ML[1]:
                past = (
                    "history"
                    if self._past.search(lead[-30:]) and re.search(r"\d|由", lead)
                    else None
                )
                rule = "gland.volume" if is_named or self._of_gland.search(lead) else "gland.bare"
                sheet.add("prostate_volume_ml", value, match.span("number"), rule, ignored=past)


def _value(match: re.Match[str]) -> float:
    return float(match["number"].replace(",", "."))
