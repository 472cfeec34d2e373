"""Read T, N and M categories.

"T2" is also an MRI sequence, a vertebra and a tissue block, and "NO" is a word. So categories are
read in chains ("T2 NO MX"), and a chain needs evidence: a prefix, a second axis or a label.
"""

import re
from collections.abc import Iterator
from functools import cache

from spacy.language import Language
from spacy.tokens import Doc

from nlp.sheet import Sheet, after_last, rules_of, sheet_of

NAME = "oncochart_tnm"

_OCR_DIGITS = str.maketrans("odquli|", "0000111")
_OCR_T1 = re.compile("t[li|](?!s)", re.IGNORECASE)
_AXES = "TNM"
# In capitals "PT1" may be a patient or a part, but these can only be categories.
_IN_CAPITALS = re.compile(r"PT[1-4][A-D]|PN(?:0|[1-3][A-C]|1MI)|P[TN].(?= ?[,.]? P[NMLV])")


@Language.factory(NAME)
class Tnm:
    """Adds findings of the kinds pT, pN, pM, cT, cN and cM."""

    def __init__(self, nlp: Language, name: str) -> None:
        book = rules_of(nlp)
        prefix = f"(?P<prefix>{book.form('tnm.prefix')})?"
        values = "|".join(
            f"(?<=[{axis}{axis.lower()}]){book.form('tnm.gap')}(?i:{book.form(f'tnm.{axis}')})"
            for axis in _AXES
        )
        category = (
            f"(?P<whole>{prefix}(?P<axis>[TNMtnm])(?P<value>{values}){book.form('tnm.end')}"
            f"(?P<suffixes>(?i: ?{book.form('tnm.suffix')}){{0,4}}))"
        )
        self._first = re.compile(book.form("tnm.start") + category)
        self._next = re.compile(f"(?P<link>{book.form('tnm.link')}){category}")
        self._suffix = re.compile(book.form("tnm.suffix"))
        self._range = re.compile(book.form("tnm.range"))
        self._word_no = re.compile(book.form("tnm.after_word_no"))
        self._label = book.cue("tnm.label", rf"(?:{book.words('tnm.filler')}|[\W\d])*+\Z")
        self._not_stage = re.compile(r"[\s,/-]*+" + book.words("tnm.not_stage"))
        self._basis = re.compile(
            f"(?P<c>{book.words('tnm.clinical')})|(?P<p>{book.words('tnm.pathological')})"
        )
        self._imaging = book.cue("tnm.imaging_report")
        self._pathology = book.cue("tnm.pathology_report")
        self._without_pt1 = book.cue("tnm.without_pt1")
        self._clause_end = re.compile(r"\n *\n|[.;] (?=.{25})")

    def __call__(self, doc: Doc) -> Doc:
        sheet = sheet_of(doc)
        # Each scans the whole report, so at most once, and only if needed.
        usual_basis = cache(lambda: self._basis_of_report(sheet))
        has_no_pt1 = cache(lambda: self._without_pt1.search(sheet.lower))
        for chain in self._chains(sheet):
            rule = self._evidence(sheet, chain)
            if rule is None:
                continue
            basis, prefix = None, ""
            for match in chain:
                written = (match["prefix"] or "").lower().strip()
                prefix = written.rstrip("pcu") or (prefix if written != "c" else "")
                basis = {"p": "p", "c": "c", "u": "c"}.get(written[-1:], basis)
                basis = basis or self._basis_nearby(sheet, match.start()) or usual_basis()
                if basis == "p" and _OCR_T1.match(match["axis"] + match["value"]) and has_no_pt1():
                    continue
                self._add(sheet, match, basis, prefix, rule)
        return doc

    def _chains(self, sheet: Sheet) -> Iterator[list[re.Match[str]]]:
        position = 0
        while match := self._first.search(sheet.plain, position):
            chain = [match]
            while (match := self._next.match(sheet.plain, chain[-1].end())) and (
                _AXES.index(match["axis"].upper()) > _AXES.index(chain[-1]["axis"].upper())
            ):
                chain.append(match)
            position = chain[-1].end()
            if self._is_word(sheet, chain[-1]):
                chain.pop()
            if chain:
                yield chain

    def _is_word(self, sheet: Sheet, match: re.Match[str]) -> bool:
        """Whether a chain's last link is really "no", as in "pT2, no necrosis"."""
        if match["whole"].lower() != "no":
            return False
        link = match.groupdict().get("link")
        if link is None:
            return match["whole"] != "NO" or not sheet.before(match.start(), 8).rstrip(
                ":) "
            ).endswith("pn")
        if not link:
            return False
        return "." in link or bool(self._word_no.match(sheet.after(match.end(), 20)))

    def _evidence(self, sheet: Sheet, chain: list[re.Match[str]]) -> str | None:
        """The name of the rule by which the chain is a stage, if any."""
        first = chain[0]
        written, axis = first["prefix"] or "", first["axis"]
        if written.islower() and written[-1] in "pc" and axis.isupper():
            return "tnm.prefixed"
        has_digit = any(character.isdigit() for match in chain for character in match["value"])
        if len(chain) == 3 or (len(chain) == 2 and has_digit and (axis in "Tt" or written)):
            return "tnm.chain"
        # Blocks are numbered from 1, so "N3. M0" names none.
        if len(chain) == 2 and has_digit and chain[1]["whole"] in ("M0", "MX", "Mx"):
            return "tnm.chain"
        if written == "P" and _IN_CAPITALS.match(sheet.plain, first.start()):
            return "tnm.prefixed"
        if self._not_stage.match(sheet.after(chain[-1].end(), 30)):
            return None
        if "stage" in first["value"].lower():
            return "tnm.labelled"
        spelt_out = has_digit or first["whole"] in ("Tis", "TX", "NX", "MX", "NO", "PNO", "MO")
        if spelt_out and self._label.search(sheet.before(first.start(), 60)):
            return "tnm.labelled"
        return None

    def _basis_nearby(self, sheet: Sheet, position: int) -> str | None:
        lead = after_last(self._clause_end, sheet.before(position, 70))
        cues = list(self._basis.finditer(lead))
        return cues[-1].lastgroup if cues else None

    def _basis_of_report(self, sheet: Sheet) -> str:
        imaging = self._imaging.search(sheet.lower) and not self._pathology.search(sheet.lower)
        return "c" if imaging else "p"

    def _add(self, sheet: Sheet, match: re.Match[str], basis: str, prefix: str, rule: str) -> None:
        axis = match["axis"].upper()
        written = match["suffixes"].lower()
        suffixes = [
            part.strip()
            for suffix in self._suffix.finditer(written)
            for part in suffix[0].strip("()").split(",")
        ]
        value = _canonical(match["value"])
        if value == "1" and axis != "M" and {"mi", "mic"} & set(suffixes):
            value = "1mi"
        if "sn" in match["value"] + (match.groupdict().get("link") or ""):
            suffixes.append("sn")
        if (match["prefix"] or "").startswith("m"):
            suffixes.append("m")
        sheet.add(
            basis + axis,
            axis + value,
            match.span("whole"),
            rule,
            prefix=prefix.replace("m", ""),
            suffixes=tuple(s.replace(" ", "") for s in suffixes if s not in ("mi", "mic")),
            ignored="range" if self._range.match(sheet.after(match.end(), 20)) else None,
        )


def _canonical(written: str) -> str:
    """The category without its axis: "lc" is "1c", and "O" is "0"."""
    value = written.lower().rpartition(":")[2].replace(" ", "").replace("mic", "mi")
    value = value.removeprefix("(sn)").removeprefix("-")
    if value.startswith("1b"):
        value = value.rstrip("iv")
    if value in ("is", "x"):
        return value.replace("x", "X")
    return value[0].translate(_OCR_DIGITS) + value[1:].replace("l", "1")
