"""Tells a prostate MRI from other reports."""

from functools import lru_cache

from nlp.lexicon import Lexicon
from nlp.rules import Rules
from nlp.sheet import Sheet


@lru_cache(maxsize=16)
def _cues(book: Rules) -> tuple[Lexicon, ...]:
    return tuple(Lexicon(book, name) for name in ("mri.organ", "mri.sign", "tnm.pathology_report"))


def is_prostate_mri(sheet: Sheet, book: Rules) -> bool:
    """A report that gives a score of its own is one. So is any scan of the prostate, but not a
    pathology report that mentions one."""
    if any(score.counts for score in sheet.found("pirads")):
        return True
    organ, sign, pathology = _cues(book)
    if not any(word in sheet.lower for word in ("prostat", "zone", "rads", "前列腺", "带")):
        return False
    if not (organ.occurs(sheet.lower) and sign.occurs(sheet.lower)):
        return False
    return all(sheet.section_at(hit.start) == "history" for hit in pathology.find(sheet.lower))
