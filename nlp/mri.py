"""Tells a prostate MRI from other reports."""

from functools import lru_cache

from nlp.lexicon import Lexicon
from nlp.rules import Rules
from nlp.sheet import Sheet

# Every prostate MRI has one of these, which are quick to look for.
HINTS = ("prostat", "psa", "rads", "zone", "腺")


@lru_cache(maxsize=16)
def _cues(book: Rules) -> tuple[Lexicon, ...]:
    return tuple(Lexicon(book, f"mri.{name}") for name in ("organ", "sign", "pathology"))


def is_prostate_mri(sheet: Sheet, book: Rules) -> bool:
    """A report that gives a score of its own is one. So is any scan of the prostate, but not a
    pathology report that mentions one."""
    if any(score.counts for score in sheet.found("pirads")):
        return True
    if not any(word in sheet.lower for word in HINTS):
        return False
    organ, sign, pathology = _cues(book)
    if not (organ.occurs(sheet.lower) and sign.occurs(sheet.lower)):
        return False
    return all(sheet.section_at(hit.start) == "history" for hit in pathology.find(sheet.lower))
