"""Find an ontology's terms by their names. The time taken does not depend on how many there are."""

import hashlib
import pickle
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from nlp.characters import plain
from nlp.errors import ReportError

Names = Mapping[str, str | Iterable[str]]

_WORD = re.compile(r"[a-z0-9]+(?:'s\b)?|[^\W_]")
# Ontologies end names with tags that no report writes.
_TAG = re.compile(
    r"(?:,? nos|, unspecified| \((?:disorder|finding|disease|morphologic abnormality)\))$"
)
_BREAK = re.compile(r"[.;:!?。]\s|\n\s*[\n*•-]")
_BRITISH = re.compile(r"(?<=[a-z]{2})our$|[ao]e(?=[a-z]{2})")
_LONGEST_NAME = 16
_LONGEST_ABBREVIATION = 5
_LONGEST_GAP = 12
# Comparing a mapping of this size with the last one costs less than reading a report.
_COMPARED_UP_TO = 2_000


def _stem(word: str) -> str:
    """One spelling for singular, plural and possessive, and for British and American."""
    word = word.removesuffix("'s")
    if len(word) > 3 and word[-1] == "s":
        if word.endswith("ies"):
            word = word[:-3] + "y"
        elif word.endswith("sses"):
            word = word[:-2]
        elif word.endswith(("stases", "oses")) and len(word) > 6:
            word = word[:-2] + "is"
        elif word[-2] not in "siu":
            word = word[:-1]
    if "ou" in word or "ae" in word or "oe" in word:
        return _BRITISH.sub(lambda match: "or" if match[0] == "our" else "e", word)
    return word


class Terms:
    """A matcher for a mapping of codes to names. The longest name at a place wins."""

    def __init__(self, names: Names) -> None:
        if not isinstance(names, Mapping):
            raise ReportError("terms must map each code to its names")
        self._codes: dict[str, tuple[str, ...]] = {}
        # "ALL" is a leukaemia and "all" is not, so abbreviations keep their case.
        self._abbreviations: dict[str, tuple[str, ...]] = {}
        self._longest: dict[str, int] = {}
        for code, synonyms in names.items():
            for name in synonyms if _is_several(synonyms) else [synonyms]:
                if not isinstance(name, str):
                    raise ReportError(f"the names of the term {code} must be text")
                self._add(str(code), plain(name).strip())

    def _add(self, code: str, name: str) -> None:
        if name.isupper() and name.isalnum() and 2 <= len(name) <= _LONGEST_ABBREVIATION:
            table, key = self._abbreviations, name
        else:
            words = [_stem(word) for word in _WORD.findall(_TAG.sub("", name.lower()))]
            table, key = self._codes, " ".join(words)
            if not 0 < len(words) <= _LONGEST_NAME or (len(key) < 3 and key.isascii()):
                return
            self._longest[words[0]] = max(len(words), self._longest.get(words[0], 0))
        if code not in (codes := table.get(key, ())):
            table[key] = (*codes, code)

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each code that the plain text names, with its span."""
        lower = text.lower()
        places = list(_WORD.finditer(lower))
        words = [_stem(place[0]) for place in places]
        taken = 0
        for first, word in enumerate(words):
            if first < taken:
                continue
            start, end = places[first].span()
            codes = self._abbreviations.get(text[start:end], ())
            for after in range(min(len(words), first + self._longest.get(word, 0)), first, -1):
                found = self._codes.get(" ".join(words[first:after]))
                if found and _is_unbroken(lower, places[first:after]):
                    codes, end, taken = found, places[after - 1].end(), after
                    break
            for code in codes:
                yield code, start, end

    @cached_property
    def packed(self) -> tuple[str, bytes]:
        """A digest and the bytes from which another process can have the same matcher."""
        payload = pickle.dumps(self)
        return hashlib.sha256(payload).hexdigest(), payload


def _is_several(synonyms: object) -> bool:
    return isinstance(synonyms, Iterable) and not isinstance(synonyms, str)


def _is_unbroken(text: str, places: list[re.Match[str]]) -> bool:
    gaps = (text[a.end() : b.start()] for a, b in pairwise(places))
    return not any(len(gap) > _LONGEST_GAP or _BREAK.search(gap) for gap in gaps)


_last: tuple[Names, object, Terms] | None = None


def matcher(terms: Names | Terms | None) -> Terms | None:
    """The matcher of a mapping, reused while the same mapping is passed.

    A large mapping is recognised by identity and length, so after editing one, pass a copy.
    """
    global _last
    if terms is None or isinstance(terms, Terms):
        return terms
    if not isinstance(terms, Mapping):
        raise ReportError("terms must map each code to its names")
    state = repr(terms) if len(terms) <= _COMPARED_UP_TO else len(terms)
    last = _last
    if last is None or last[0] is not terms or last[1] != state:
        last = _last = (terms, state, Terms(terms))
    return last[2]
