"""Read the size of the invasive tumour.

Most measurements in a report are of specimens, margins and nodes. One counts only when a label
("Tumor size:") or its clause ties it to the tumour. The value is the largest dimension.
"""

import re

from spacy.language import Language
from spacy.tokens import Doc

from nlp.sheet import Sheet, after_last, rules_of, sheet_of

NAME = "oncochart_size"

_LARGEST_PLAUSIBLE_MM = 500
_NUMBER = r"(?:\d{1,3}(?:[.,]\d{1,2})?+|\.\d{1,2})(?!\d)"
_UNIT = r"(?:cms?|mm|毫米|厘米|公分|centimet(?:ers?|res?|r[io])|millimet(?:ers?|res?|r[io]))"
_UNIT_END = r"(?:(?![a-wyz23])|(?<=[米分]))"
# Two foci may share a unit as sides do: "0.6 and 2.4 cm".
_TIMES = r"\.?\s{0,3}(?:x|\*|by|per|(?<=\.\d )and)\.?\s{0,3}"
_TO_UNIT = r"[.-]?\s{0,3}"
_DIMENSIONS = rf"{_NUMBER}(?:(?:{_TO_UNIT}{_UNIT})?{_TIMES}{_NUMBER}){{0,3}}+"
# Italian often puts the unit first: "cm 2,5".
_WITH_UNIT = rf"(?:{_DIMENSIONS}{_TO_UNIT}{_UNIT}{_UNIT_END}|[cm]m\.? ?{_DIMENSIONS})"
_MEASUREMENT = re.compile(rf"(?=[\d.cm])(?<![\w.,/]){_WITH_UNIT}")
# In text with no OCR's damage, where a number may also follow a Chinese character or comma.
ANY_MEASUREMENT = re.compile(rf"(?=[\d.cm])(?<![a-z\d./])(?<!\d,){_WITH_UNIT}")
_BARE_DIMENSIONS = re.compile(rf"{_DIMENSIONS}(?! ?[%/]|\. ?\d)")
_PART = re.compile(f"(?P<number>{_NUMBER})|{_UNIT}")
# OCR breaks "12.5 cm" into "12. 5 cm", of which the end alone would look whole.
_BROKEN_NUMBER = re.compile(r"\d\. ?\Z|\d ?[x-]\.? ?\Z|\d (?:to )?\Z")
_DAMAGED = re.compile(r"\.(?<=\b[\dlio]\.) ?\d ?[ce]m\b")
_MENDS = str.maketrans("lioe", "110c", " ")


def millimetres(measurement: str, unit: str = "") -> float:
    """The largest dimension. A number takes the next unit written, or else the one before it."""
    sizes: list[float] = []
    waiting: list[float] = []
    for part in _PART.finditer(measurement):
        if part["number"]:
            waiting.append(float(part[0].replace(",", ".")))
        else:
            unit = part[0]
            sizes += [number * (10 if unit[0] in "c厘公" else 1) for number in waiting]
            waiting = []
    sizes += [number * (10 if unit[0] in "c厘公" else 1) for number in waiting]
    return round(max(sizes), 2)


@Language.factory(NAME)
class Size:
    """Adds findings of the kind `size_mm`."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        self._label = re.compile(
            f"(?:(?P<invasive>{book.words('size.invasive_label')})|{book.words('size.label')})"
            rf"(?:{book.words('size.filler')}|[cm]m(?![a-z])|[\s:=,;()~-]|\.(?!\d))*+\Z"
        )
        self._label_word = re.compile(book.form("size.label_word"))
        self._subject = book.cue("size.subject")
        self._subject_after = re.compile(
            rf"(?:[ ,-]|{book.words('size.adjective')})*+{book.words('size.subject')}"
        )
        self._mass = re.compile(book.words("size.mass", "size.subject"))
        self._mass_after = re.compile(
            rf"(?:[ ,-]++(?!{book.words('size.not_adjective')})[a-z]++){{0,6}}?[ ,-]++"
            + book.words("size.mass", "size.subject")
        )
        self._other_subject = book.cue("size.other_subject")
        self._other_measure = book.cue("size.other_measure")
        self._link = book.cue("size.link", r"[\s.:]*\Z")
        self._not_size = re.compile(r"[ .)]*+" + book.words("size.not_size_after"))
        self._beside = book.cue("size.beside")
        self._cut_verb = re.compile(rf"\.(?= {book.words('size.verb')} \Z)")
        self._accompanying = book.cue("size.accompanying")
        self._another = re.compile(
            rf" ?(?:\([^()]{{0,30}}\))?(?:[ .,]*+{book.words('size.another')}){{1,4}}[ .:]*+"
        )
        self._clause_end = book.clause_end(r"\n")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        read_to = 0
        for match in _MEASUREMENT.finditer(sheet.lower):
            if match.start() < read_to or self._not_size.match(sheet.after(match.end(), 40)):
                continue
            lead = sheet.before(match.start(), 130)
            if rule := self._labelled(lead) or self._described(lead, sheet.after(match.end(), 70)):
                read_to = self._add(sheet, match, rule)
            elif (
                self._is_of_mass(sheet, match)
                and 0 < (size := millimetres(match[0])) <= _LARGEST_PLAUSIBLE_MM
            ):
                sheet.add("size_mm", size, match.span(), "size.mass", ignored="mass")
        self._read_units_in_labels(sheet)
        self._read_damaged(sheet)
        return doc

    def _is_of_mass(self, sheet: Sheet, match: re.Match[str]) -> bool:
        """Whether it measures a mass or a lesion, which the text does not call the tumour."""
        lead, tail = sheet.around(*match.span(), 130, 70)
        after = self._mass_after.match(tail)
        if not (after or self._link.search(lead[-20:])) or _BROKEN_NUMBER.search(lead[-8:]):
            return False
        clause = after_last(self._clause_end, lead)
        if after:
            return not self._other_subject.search(clause[-25:] + " " + tail[: after.end() + 8])
        if not self._mass.search(clause):
            return False
        gap = after_last(self._mass, clause)
        return not (
            self._other_subject.search(clause[-len(gap) - 30 :])
            or self._other_measure.search(gap)
            or _MEASUREMENT.search(gap)
        )

    def _labelled(self, lead: str) -> str | None:
        label = self._label_word.search(lead) and self._label.search(lead)
        if not label:
            return None
        # "Metastatic tumor size" and "DCIS tumor size" end like the label.
        qualifier = re.split(r"[.:;,\n]", lead[: label.start()].rstrip(" :-"))[-1][-25:]
        if label["invasive"]:
            return "size.invasive"
        is_other = self._other_subject.search(qualifier) and not self._beside.search(lead)
        return None if is_other else "size.labelled"

    def _described(self, lead: str, tail: str) -> str | None:
        if not self._subject_after.match(tail) and not self._link.search(lead[-30:]):
            return None
        lead = self._cut_verb.sub(" ", lead)
        clause = self._beside.sub(",", after_last(self._clause_end, lead))
        if self._other_subject.search(clause) or _BROKEN_NUMBER.search(lead[-8:]):
            return None
        if subject := self._subject_after.match(tail):
            if self._other_subject.search(tail[: subject.end() + 20]):
                return None
            return None if self._other_measure.search(clause[-25:]) else "size.described"
        if not self._subject.search(clause) or _MEASUREMENT.search(clause):
            return None
        gap = after_last(self._subject, clause)
        if self._other_measure.search(gap) or self._accompanying.search(gap):
            return None
        return "size.described"

    def _add(self, sheet: Sheet, match: re.Match[str], rule: str) -> int:
        """Add the measurement, or the largest of the foci or sides listed. Returns the end."""
        foci = [match]
        while (link := self._another.match(sheet.lower, foci[-1].end())) and (
            focus := _MEASUREMENT.match(sheet.lower, link.end())
        ):
            tail = sheet.after(focus.end(), 40)
            if self._not_size.match(tail) or self._other_subject.search(tail[:25]):
                break
            foci.append(focus)
        largest = max(foci, key=lambda focus: millimetres(focus[0]))
        if 0 < (size := millimetres(largest[0])) <= _LARGEST_PLAUSIBLE_MM:
            sheet.add("size_mm", size, largest.span(), rule)
        return foci[-1].end()

    def _read_damaged(self, sheet: Sheet) -> None:
        """After a label, OCR's "2. 5 cm", "l.5 cm" and "2.5 em" can only be sizes."""
        for match in _DAMAGED.finditer(sheet.lower):
            start = match.start() - 1
            if _MEASUREMENT.fullmatch(sheet.lower, start, match.end()):
                continue
            if rule := self._labelled(sheet.before(start, 130)):
                mended = sheet.lower[start : match.end()].translate(_MENDS)
                if size := millimetres(mended):
                    sheet.add("size_mm", size, (start, match.end()), rule)

    def _read_units_in_labels(self, sheet: Sheet) -> None:
        """Forms give the unit once, in the label: "Tumour size (mm): 18"."""
        for unit in re.finditer(r"\(([cm]m)\)[\s:.=]{0,20}+", sheet.lower):
            number = _BARE_DIMENSIONS.match(sheet.lower, unit.end())
            if number is None or _MEASUREMENT.match(sheet.lower, unit.end()):
                continue
            rule = self._labelled(sheet.before(unit.end(), 130))
            if rule and 0 < (size := millimetres(number[0], unit[1])) <= _LARGEST_PLAUSIBLE_MM:
                sheet.add("size_mm", size, number.span(), rule)
