"""The rule files, and how they become regular expressions.

A language's rules are `common.toml`, its own file and its folder of further files, then the same
in a site's folder. Each rule is a list of alternatives, and lists of the same name are joined.
`common.toml` describes the notation.
"""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from nlp.errors import ReportError
from nlp.report import LANGUAGES

BUILT_IN = Path(__file__).parent
Folder = str | os.PathLike[str] | None
Stamp = tuple[tuple[str, int, int], ...]

# Unlike \b, this also holds between a Latin letter and a digit or a Chinese character.
_WORD_EDGE = r"(?!(?<=[a-z])[a-z])"
_SPACE_OUTSIDE_CLASS = re.compile(r"(\\.|\[(?:\\.|[^\]])*\])| ")
_CAPTURING_BRACKET = re.compile(r"(\\.|\[(?:\\.|[^\]])*\])|\((?!\?)")
# The keys of these tables are values to be found, so a site may add its own.
_OPEN_TABLES = {
    "sections",
    "site",
    "site_hint",
    "site_family",
    "histology",
    "extent",
    "invaded",
    "abbreviation",
}


class Rules:
    """The rules of one language, by dotted name, such as `size.label`."""

    def __init__(self, language: str, folder: Folder = None) -> None:
        self._lists: dict[str, list[str]] = {}
        for path in _files(BUILT_IN, language):
            for name, entries in _lists_in(path):
                self._lists.setdefault(name, []).extend(entries)
        if folder is not None:
            self._extend(Path(folder), language)

    def _extend(self, folder: Path, language: str) -> None:
        known = {name for path in _files(BUILT_IN, "en") for name, _ in _lists_in(path)}
        known |= set(self._lists)
        for path in _files(folder, language):
            for name, entries in _lists_in(path):
                if name not in known and name.split(".")[0] not in _OPEN_TABLES:
                    raise ReportError(f"{path}: there is no rule named {name}")
                own = [_site_pattern(entry, f"{path}: {name}") for entry in entries]
                # Of alternatives that start together the first wins, so the site's go first.
                joined = own + self._lists.pop(name, [])
                self._lists = {name: joined, **self._lists}

    def keys(self, table: str) -> list[str]:
        return [name.split(".", 1)[1] for name in self._lists if name.startswith(f"{table}.")]

    def entries(self, name: str) -> list[str]:
        return self._lists.get(name, [])

    def form(self, *names: str) -> str:
        """The alternatives exactly as written. A rule that a language lacks matches nothing."""
        return f"(?:{'|'.join(e for name in names for e in self.entries(name)) or '(?!)'})"

    @staticmethod
    def with_gaps(pattern: str) -> str:
        """The pattern, where a space is any gap, OCR's ". " included."""
        return _SPACE_OUTSIDE_CLASS.sub(lambda m: m[1] or r"(?:\.?\s++)", pattern)

    def words(self, *names: str) -> str:
        """The alternatives as whole words, with gaps."""
        return f"(?:{_WORD_EDGE}{self.with_gaps(self.form(*names))}{_WORD_EDGE})"

    def cue(self, name: str, then: str = "") -> re.Pattern[str]:
        return re.compile(self.words(name) + then)

    def clause_end(self, *also: str) -> re.Pattern[str]:
        """What ends a clause, or any of these other patterns."""
        return re.compile("|".join([*self.entries("layout.clause_end"), *also]))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise ReportError(f"{path} cannot be read as TOML: {error}") from None


def _files(folder: Path, language: str) -> Iterator[Path]:
    for name in ("common", language):
        if (folder / f"{name}.toml").exists():
            yield folder / f"{name}.toml"
        yield from sorted((folder / name).glob("*.toml"))


def _lists_in(path: Path) -> Iterator[tuple[str, list[str]]]:
    for table, lists in read_toml(path).items():
        if not isinstance(lists, dict):
            raise ReportError(f"{path}: {table} must stand under a heading, such as [size]")
        for key, entries in lists.items():
            if not isinstance(entries, list) or not all(isinstance(e, str) for e in entries):
                raise ReportError(f"{path}: {table}.{key} must be a list of strings")
            yield f"{table}.{key}", entries


def _site_pattern(entry: str, where: str) -> str:
    """Checked, and with groups that capture nothing: the components count their own."""
    uncaptured = _CAPTURING_BRACKET.sub(lambda match: match[1] or "(?:", entry)
    try:
        re.compile(entry)
        pattern = re.compile(f"(?:{uncaptured})")
    except re.error as error:
        raise ReportError(f"{where}: {entry!r} is no regular expression: {error.msg}") from None
    if pattern.groupindex or pattern.fullmatch(""):
        raise ReportError(f"{where}: {entry!r} must match some text, and have no named group")
    return uncaptured


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise ReportError(f"unknown language {language!r}; use one of {', '.join(LANGUAGES)}")


def _site_files(folder: Folder) -> list[Path]:
    if folder is None:
        return []
    root = Path(folder)
    if not root.is_dir():
        raise ReportError(f"the folder of rules {root} does not exist")
    found = sorted([*root.glob("*.toml"), *root.glob("*/*.toml")])
    for path in found:
        if path.relative_to(root).parts[0].removesuffix(".toml") not in (
            *LANGUAGES,
            "common",
            "staging",
        ):
            raise ReportError(
                f"{path} would never be read; name it common.toml or after a language "
                f"({', '.join(LANGUAGES)}), or put a staging table in staging/"
            )
    return [path for path in found if path.is_file()]


def stamp(folder: Folder) -> Stamp:
    """Changes when a site edits its rules, so that nothing built from the old ones is reused."""
    stats = ((path, path.stat()) for path in _site_files(folder))
    return tuple((str(path.absolute()), s.st_mtime_ns, s.st_size) for path, s in stats)


def load(language: str, folder: Folder = None) -> Rules:
    check_language(language)
    return _load(language, None if folder is None else os.fspath(folder), stamp(folder))


@lru_cache(maxsize=16)
def _load(language: str, folder: str | None, _: Stamp) -> Rules:
    return Rules(language, folder)


def fingerprint(rules: Folder = None) -> str:
    """A digest of the code, the rules and a site's own, to tell when findings are out of date."""
    return digest_of_package(BUILT_IN.parent) + _digest(Path(rules or ""), _site_files(rules))


def digest_of_package(folder: Path) -> str:
    return _digest(folder, sorted([*folder.rglob("*.py"), *folder.rglob("*.toml")]))


def _digest(root: Path, paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.relative_to(root).as_posix().encode())
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
