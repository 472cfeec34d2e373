"""Reads the drugs that a cell of free text names, using the table in drugs.toml.

A wrong drug is worse than an unknown one: an unknown cell is shown to the steward, while a wrong
one puts a patient into a cohort unnoticed. Every doubtful case therefore ends as "not understood".
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

TOP_CLASSES = (
    "CHEMOTHERAPY", "HORMONE_THERAPY", "TARGETED_THERAPY", "IMMUNOTHERAPY", "SUPPORTIVE_THERAPY",
)  # fmt: skip
LONGEST_CELL = 1000
_LONGEST_NAME = 8  # in words

_UNIT = r"(?:mg|mcg|[uμ]g|gr?|ml|i?u|units?|mbq|kbq|%)"
_DOSE = re.compile(
    rf"(?<![a-z\d.])\d+(?:[.,]\d+)?\s*{_UNIT}(?![a-z])(?:\s*/\s*(?:m\^?2|kg|\d*\s*ml|day|d)\b)*"
    r"|\bauc\s*\d+(?:\.\d+)?|\bq\s*\d+\s*(?:weeks?|days?|wks?|[dwm])\b"
)
_BIOSIMILAR_SUFFIX = re.compile(r"(mab|stim|tecan|dase)-(?!chop|free)[a-z]{4}\b")
_BEFORE_PAYLOAD = re.compile(r"(?<=mab)\W+(?=emtansin|deruxtecan)")
_QUESTIONED = re.compile(r"\?|\bw/o\b")
_PERHAPS_WITH = re.compile(r"\+\s*/\s*-|±|\bwith or without\b")
# "Or" and "placebo" reach across commas and slashes, but not across these.
_BETWEEN_GROUPS = re.compile(r"[+;&]|->|→|\b(?:and(?!\s*/\s*or)|plus|then|with|followed by)\b")
_BETWEEN_PARTS = re.compile(r"[,/|\n]")
# New antibodies and inhibitors appear faster than any table grows, and differ by a letter or two.
_CROWDED_STEM = re.compile(r"(?:mab|[lnrsm]ib)$")


@dataclass
class _Term:
    name: str
    parent: str = ""
    synonyms: list[str] = field(default_factory=list)


class DrugTable:
    """Cancer drugs by ingredient and class. Make one with `DrugTable.load()`."""

    def __init__(self) -> None:
        self._terms: dict[str, _Term] = {}
        self._meanings: dict[str, tuple[str, ...]] = {}
        self._words: dict[str, set[str]] = {
            kind: set() for kind in ("salts", "filler", "doubt", "look_alikes")
        }
        self._vocabulary: dict[str, str] = {}

    @classmethod
    def load(cls, extension: Mapping[str, Any] | None = None) -> Self:
        """The shipped table, with a site's extension in the shape of the parsed drugs.toml.

        An extension adds synonyms and words, replaces names, parents and regimens, and takes over
        any spelling that it uses. A mistake in it raises ValueError, naming the key.
        """
        table = cls()
        table._add(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))
        if extension is not None:
            table._add(extension)
        return table

    def terms(self) -> list[tuple[str, str, str, list[str]]]:
        """Code, name, parent and synonyms of all that is below the top classes, parents first."""
        rows = [
            (code, term.name, term.parent, self._synonyms(code))
            for code, term in self._terms.items()
            if code not in TOP_CLASSES
        ]
        return sorted(rows, key=lambda row: len(self._ancestors(row[0])))

    def ingredients(self, text: str) -> tuple[list[str], bool]:
        """The codes that a cell names, in its order, and whether all of it was understood.

        A class is returned only if the cell names none of its members. Alternatives ("X or Y",
        "X/placebo") give no code, and a cell without any code is never "understood".
        """
        if len(text) > LONGEST_CELL:
            return [], False
        text = _PERHAPS_WITH.sub(" + or ", _plain(text))
        if _QUESTIONED.search(text) or not self._words["doubt"].isdisjoint(_split(text)):
            return [], False
        text = _BIOSIMILAR_SUFFIX.sub(r"\1", _BEFORE_PAYLOAD.sub(" ", _DOSE.sub(" ", text)))
        codes: list[str] = []
        understood = True
        for group in _BETWEEN_GROUPS.split(text):
            if any(map(_marks_alternatives, _split(group))):
                understood = False
                continue
            for part in self._parts(group):
                found, complete = self._read(part)
                codes += found
                understood &= complete
        implied = {ancestor for code in codes for ancestor in self._ancestors(code)}
        codes = [code for code in dict.fromkeys(codes) if code not in implied]
        return codes, understood and bool(codes)

    def _parts(self, group: str) -> list[list[str]]:
        """The words between separators, except that a name such as "CDK4/6 inhibitor" is whole."""
        parts: list[list[str]] = []
        for piece in _BETWEEN_PARTS.split(group):
            words = [self._corrected(word) for word in _split(piece)]
            if parts and len(self._meanings.get("".join(parts[-1] + words), ())) == 1:
                parts[-1] += words
            else:
                parts.append(words)
        return parts

    def _read(self, words: list[str]) -> tuple[list[str], bool]:
        names = [
            name
            for name in self._names(words)
            if name in self._meanings or not (name.isdigit() or name in self._words["filler"])
        ]
        names = [name for name in names if name not in self._words["salts"]] or names
        codes: list[str] = []
        understood = True
        for name, following in zip(names, [*names[1:], None], strict=False):
            # Beside other words, initials may be anything: "prednisolone EC" is enteric-coated.
            initials = len(name) <= 3 and name.isalpha() and len(names) > 1
            # An unknown word after an antibody may be the payload that makes it another drug.
            conjugate = name.endswith("mab") and following and following not in self._meanings
            if name in self._meanings and not initials and not conjugate:
                codes += self._meanings[name]
            else:
                understood = False
        # In "Kadcyla (trastuzumab)" the antibody only glosses its conjugate.
        glossed = {code.partition("_")[0] for code in codes if "mab_" in code}
        return [code for code in codes if code not in glossed], understood

    def _names(self, words: list[str]) -> Iterator[str]:
        """The words, with each longest run that spells a known name joined into one."""
        start = 0
        while start < len(words):
            stops = range(min(len(words), start + _LONGEST_NAME), start, -1)
            stop = next((s for s in stops if "".join(words[start:s]) in self._meanings), start + 1)
            yield "".join(words[start:stop])
            start = stop

    def _corrected(self, word: str) -> str:
        """The one known word that this one can be a misspelling of, or else the word itself."""
        listed = word in self._meanings or any(word in words for words in self._words.values())
        if listed or len(word) < 6 or word in self._vocabulary:
            return word
        sound = _sound(word)
        if _CROWDED_STEM.search(sound):
            allowed = int(len(word) >= 10)
        else:
            allowed = 2 if len(sound) >= 12 else int(len(word) >= 8)
        letters = set(sound)
        near = sorted(
            (_edits(sound, other), known)
            for known, other in self._vocabulary.items()
            if abs(len(other) - len(sound)) <= allowed + 1
            and len(letters.difference(other)) <= allowed + 1
        )
        if not near or near[0][0] > allowed:
            return word
        fewest, best = near[0]
        # A rival spoils a correction even when it is one edit further off.
        reach = fewest + 1 if fewest else 0
        meanings = {self._meanings.get(known, known) for edits, known in near if edits <= reach}
        return best if len(meanings) == 1 and self._vocabulary[best][0] == sound[0] else word

    def _synonyms(self, code: str) -> list[str]:
        spellings = dict.fromkeys(self._terms[code].synonyms)
        return [spelling for spelling in spellings if self._meanings[_key(spelling)] == (code,)]

    def _ancestors(self, code: str) -> list[str]:
        chain: list[str] = []
        while (code := self._terms[code].parent) and code not in chain:
            chain.append(code)
        return chain

    def _add(self, layer: Mapping[str, Any]) -> None:
        _table(layer, "", ("classes", "ingredients", "regimens", "words"))
        claims: list[tuple[str, str, tuple[str, ...]]] = []
        keys: dict[str, str] = {}
        for section in ("classes", "ingredients"):
            for code, entry in _table(layer.get(section, {}), section).items():
                keys[code] = key = f"{section}.{code}"
                claims += [(key, name, (code,)) for name in self._add_term(key, code, entry)]
        self._check_parents(keys)
        for name, members in _table(layer.get("regimens", {}), "regimens").items():
            key = f"regimens.{name}"
            if not _texts(members, key):
                raise ValueError(f"{key}: list at least one ingredient")
            for member in members:
                if member not in self._terms:
                    raise ValueError(f"{key}: {_unknown(member, list(self._terms))}")
            claims.append((key, name, tuple(members)))
        owners: dict[str, str] = {}
        for key, spelling, codes in claims:
            if not (name := _key(spelling)) or name.isdigit():
                raise ValueError(f"{key}: {spelling!r} needs at least one letter")
            if owners.setdefault(name, key) != key:
                raise ValueError(f"{key}: {spelling!r} is also a name of {owners[name]}")
            self._meanings[name] = codes
            if not key.startswith("classes."):
                self._vocabulary |= {w: _sound(w) for w in _split(_plain(spelling)) if len(w) > 4}
        for kind, words in _table(layer.get("words", {}), "words", tuple(self._words)).items():
            self._words[kind].update(map(_key, _texts(words, f"words.{kind}")))
        self._vocabulary |= {w: _sound(w) for w in self._words["look_alikes"]}

    def _add_term(self, key: str, code: str, entry: object) -> list[str]:
        """Adds or amends a class or an ingredient, and returns the spellings that it claims."""
        case, pattern = "lower", "[a-z][a-z0-9_]*"
        if key.startswith("classes."):
            case, pattern = "upper", pattern.upper()
        if not re.fullmatch(pattern, code):
            raise ValueError(f"{key}: write the code in {case}-case letters, digits and _")
        fields = _table(entry, key, ("name", "parent", "synonyms"))
        for name in ("name", "parent"):
            if not isinstance(fields.get(name, ""), str):
                raise ValueError(f"{key}.{name}: expected text")
        synonyms = _texts(fields.get("synonyms", []), f"{key}.synonyms")
        term = self._terms.setdefault(code, _Term(code.replace("_", " ").capitalize()))
        term.name = fields.get("name", term.name)
        term.parent = fields.get("parent", term.parent)
        term.synonyms += synonyms
        return [code, term.name, *synonyms]

    def _check_parents(self, keys: Mapping[str, str]) -> None:
        classes = [code for code in self._terms if code.isupper()]
        for code, key in keys.items():
            parent = self._terms[code].parent
            if code in TOP_CLASSES:
                if parent:
                    raise ValueError(f"{key}.parent: a top class has no parent")
            elif not parent:
                raise ValueError(f"{key}.parent: missing; give the code of a class")
            elif parent not in classes:
                raise ValueError(f"{key}.parent: {_unknown(parent, classes)}")
        for code, key in keys.items():
            if code in self._ancestors(code):
                raise ValueError(f"{key}.parent: the class would be its own ancestor")


def _table(value: object, key: str, allowed: tuple[str, ...] = ()) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise ValueError(f"{key or 'drug table'}: expected a table")
    for name in value:
        if allowed and name not in allowed:
            where = f"{key}.{name}" if key else name
            raise ValueError(f"{where}: unknown key; expected one of {', '.join(allowed)}")
    return value


def _texts(value: object, key: str) -> list[str]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{key}: expected a list of texts")
    return list(value)


def _unknown(code: str, known: list[str]) -> str:
    nearest = get_close_matches(code, known, n=1)
    return f"unknown code {code!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else "")


def _marks_alternatives(word: str) -> bool:
    placebo = word[0] == "p" and len(word) < 10 and _edits(word, "placebo") <= 2
    return placebo or word in ("or", "vs", "versus", "pbo", "blinded")


def _plain(text: str) -> str:
    """Lower case, without accents or trade marks."""
    text = unicodedata.normalize("NFKD", re.sub("[®™]", " ", text).replace("×", " x ")).casefold()
    return "".join(letter for letter in text if not unicodedata.combining(letter))


def _split(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text)


def _key(name: str) -> str:
    return "".join(_split(_plain(name)))


def _sound(word: str) -> str:
    """Removes what differs between the English, Latin and Romance forms of a generic name."""
    word = word.replace("ph", "f").replace("th", "t").replace("y", "i").replace("k", "c")
    return re.sub(r"(?:um|[aeo])$", "", re.sub(r"(.)\1", r"\1", word))


def _edits(first: str, second: str) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours between two words."""
    rows = [list(range(len(second) + 1))]
    for i, letter in enumerate(first, 1):
        row = [i]
        for j, other in enumerate(second, 1):
            cost = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != other))
            if i > 1 and j > 1 and letter == second[j - 2] and other == first[i - 2]:
                cost = min(cost, rows[-2][j - 2] + 1)
            row.append(cost)
        rows.append(row)
    return rows[-1][-1]
