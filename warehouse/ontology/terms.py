"""A term of the ontology, and the rules for spelling its code."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

# A fact of kind "any" may have a number, text or no value. A category's values are terms too.
Kind = Literal["folder", "any", "event", "number", "category", "value", "text", "blob"]
Role = Literal["baseline", "diagnosis", "treatment", "outcome", "other"]
Pick = Literal["first", "last", "highest", "lowest"]

LONGEST_CODE = 50
# A finding that is denied, doubted, past or a relative's has a code of its own, outside the
# finding's subtree, so that no query for the finding can count it.
ASSERTION_PREFIXES = {
    "negated": "NOT",
    "uncertain": "MAYBE",
    "historical": "PAST",
    "family": "FAMILY",
}
ASSERTION_NAMES = {
    "negated": "Ruled out",
    "uncertain": "Uncertain",
    "historical": "In the past",
    "family": "In a relative",
}


@dataclass(frozen=True)
class Term:
    code: str
    name: str
    kind: Kind = "any"
    parents: tuple[str, ...] = ()
    role: Role = "baseline"
    unit: str | None = None
    # Which of a patient's several values stands for them.
    pick: Pick = "first"
    # For a value: its category, and its place there if the category is ordered.
    variable: str | None = None
    rank: int | None = None
    # For a denied or doubted finding: the finding's code.
    about: str | None = None
    assertion: str = "asserted"
    # The term's step in an i2b2 path, if that is not its code.
    symbol: str | None = None
    synonyms: tuple[str, ...] = ()
    # False if the term is there only because a fact uses it. It then leaves with the last one.
    declared: bool = True
    # The ontology that it was loaded from.
    origin: str | None = None
    # Its ontology no longer uses it. Its parents, if it has any, have taken its place.
    obsolete: bool = False


def concept_code(*parts: str) -> str:
    """The parts joined by colons. What i2b2's column cannot hold is cut, and ends in a checksum."""
    code = ":".join(part for part in parts if part)
    if len(code) <= LONGEST_CODE:
        return code
    return f"{code[: LONGEST_CODE - 9]}~{hashlib.sha256(code.encode()).hexdigest()[:8]}"


def folder_code(steps: tuple[str, ...]) -> str:
    """For a step of an i2b2 path that has no code of its own."""
    return f"FOLDER:{hashlib.sha256(chr(0).join(steps).encode()).hexdigest()[:12]}"


def qualified_code(code: str, assertion: str) -> str:
    return concept_code(ASSERTION_PREFIXES.get(assertion, ""), code)


def qualified_terms(term: Term, assertion: str) -> list[Term]:
    """The term for `term` denied or doubted, and the folder that holds it."""
    folder, label = ASSERTION_PREFIXES[assertion], ASSERTION_NAMES[assertion]
    return [
        Term(folder, label, "folder", role="other", assertion=assertion, declared=False),
        Term(
            qualified_code(term.code, assertion),
            f"{label}: {term.name}"[:2000],
            parents=(folder,),
            role=term.role,
            about=term.code,
            assertion=assertion,
            declared=False,
        ),
    ]


def names_in_text(code: str, name: str, synonyms: Iterable[str]) -> list[str]:
    """What a report might call a term. It would not use the code."""
    return [one for one in (name, *synonyms) if one not in (code, code.rpartition(":")[2])]


def fold(text: str) -> str:
    """Text with the differences that people do not mean taken out: case, spacing, width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
