"""The rule files, and how they become regular expressions.

A language's rules are `common.toml` plus its own file. Each rule is a list of alternatives,
and lists of the same name are joined. `common.toml` describes the notation.
"""

import hashlib
import re
import tomllib
from functools import cache
from pathlib import Path

from nlp.errors import ReportError
from nlp.report import LANGUAGES

_FOLDER = Path(__file__).parent

# Unlike \b, this also holds between a Latin letter and a digit or a Chinese character.
_WORD_EDGE = r"(?!(?<=[a-z])[a-z])"
_SPACE_OUTSIDE_CLASS = re.compile(r"(\\.|\[(?:\\.|[^\]])*\])| ")


class Rules:
    """The rules of one language, by dotted name, such as `size.label`."""

    def __init__(self, language: str) -> None:
        self._lists: dict[str, list[str]] = {}
        for name in ("common", language):
            tables = tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
            for table, lists in tables.items():
                for key, entries in lists.items():
                    self._lists.setdefault(f"{table}.{key}", []).extend(entries)

    def keys(self, table: str) -> list[str]:
        return [name.split(".")[1] for name in self._lists if name.startswith(f"{table}.")]

    def form(self, name: str) -> str:
        """The alternatives exactly as written. A rule that a language lacks matches nothing."""
        return f"(?:{'|'.join(self._lists.get(name) or ['(?!)'])})"

    def words(self, name: str) -> str:
        """The alternatives as whole words, where a space is any gap, OCR's ". " included."""
        spaced = _SPACE_OUTSIDE_CLASS.sub(lambda m: m[1] or r"(?:\.?\s++)", self.form(name))
        return f"(?:{_WORD_EDGE}{spaced}{_WORD_EDGE})"

    def cue(self, name: str, then: str = "") -> re.Pattern[str]:
        return re.compile(self.words(name) + then)


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise ReportError(f"unknown language {language!r}; use one of {', '.join(LANGUAGES)}")


@cache
def load(language: str) -> Rules:
    check_language(language)
    return Rules(language)


def fingerprint(package: Path = _FOLDER.parent) -> str:
    """A digest of the rules and the code, to tell when stored findings are out of date."""
    digest = hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.toml")]):
        digest.update(path.relative_to(package).as_posix().encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
