"""Staging tables: reading them from `rules/staging/`, and looking a case up in them.

A table lists rows such as "T1a if size <= 40", of which the first that holds gives the value.
Where the facts leave several rows possible, the value is what those have in common, or none.
"""

import itertools
import math
import operator
import os
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from nlp.errors import ReportError
from nlp.report import Value
from nlp.rules import BUILT_IN, Folder, Stamp, read_toml, stamp

Interval = tuple[float, float]

_AXES = ("T", "N", "stage")
_NUMBERS = ("size", "nodes", "age", "grade", "gleason", "grade_group")
_OPERATORS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_COMPARISON = re.compile(rf"({'|'.join(_NUMBERS)}) (<=?|>=?) (\d+(?:\.\d+)?)")
_CATEGORY = re.compile(r"[TNM](?:\d\w*|is|a)")
_FEATURE = re.compile(r"[a-z][a-z_0-9]+")
_NUMERAL = re.compile(r"IV|I{1,3}|0|[TN](?:is|a|\d)")


@dataclass(frozen=True, slots=True)
class Facts:
    """A number that is not given may be anything. A feature that is not given is absent."""

    numbers: Mapping[str, Interval]
    features: Set[str]
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Row:
    value: str
    comparisons: tuple[tuple[str, str, float], ...]
    choices: tuple[tuple[str, ...], ...]
    assuming: str

    @property
    def names(self) -> list[str]:
        return [*itertools.chain(*self.choices), *(name for name, _, _ in self.comparisons)]

    def holds(self, facts: Facts, categories: tuple[str, ...]) -> bool | None:
        """None when that depends on a number that is not known well enough."""
        for names in self.choices:
            if facts.features.isdisjoint(names) and not any(
                c.startswith(names) for c in categories
            ):
                return False
        certain = True
        for name, sign, limit in self.comparisons:
            ends = [_OPERATORS[sign](end, limit) for end in facts.numbers.get(name, (0, math.inf))]
            if not any(ends):
                return False
            certain &= all(ends)
        return certain or None


@dataclass(frozen=True)
class Table:
    name: str
    sites: tuple[str, ...]
    aliases: tuple[str, ...]
    unsampled_nodes_are_n0: bool
    rows: dict[tuple[str, int], tuple[Row, ...]]
    features: frozenset[str]

    @cached_property
    def uses_age(self) -> bool:
        return any("age" in row.names for rows in self.rows.values() for row in rows)

    def look_up(self, axis: str, edition: int, facts: Facts) -> tuple[str, list[Row]] | None:
        """The value, and the rows that may have given it."""
        rows = self.rows.get((axis, edition), ())
        named = sorted({name for row in rows for names in row.choices for name in names})
        readings = [_readings(given, named) for given in facts.categories]
        possible: list[Row] = []
        for categories in itertools.product(*readings):
            before = len(possible)
            for row in rows:
                if (holds := row.holds(facts, categories)) is not False:
                    possible.append(row)
                if holds:
                    break
            if len(possible) == before:
                return None
        values = [row.value for row in possible]
        numerals = {match[0] if (match := _NUMERAL.match(value)) else None for value in values}
        if len(numerals) > 1 or None in numerals:
            return None
        shared = itertools.takewhile(
            lambda column: len(set(column)) == 1, zip(*values, strict=False)
        )
        return "".join(column[0] for column in shared), possible


def _readings(given: str, named: list[str]) -> list[str]:
    """A bare T2 may be any of the T2a and T2b that the table tells apart.

    "N" is any N, and "N+" any but N0. A micrometastasis is never meant unless it is said.
    """
    if given in ("N", "N+"):
        rough = ["N0"] * (given == "N") + ["N1"] + [n for n in named if n[:2] in ("N2", "N3")]
        return [reading for name in rough for reading in _readings(name, named)]
    finer = [name for name in named if name.startswith(given) and name not in (given, given + "mi")]
    return finer + [given] * (given in named or not finer)


class Tables:
    """The built-in tables. A site's file of the same name replaces only the editions it lists."""

    def __init__(self, folder: Folder) -> None:
        by_name: dict[str, Table] = {}
        for root in [BUILT_IN] if folder is None else [BUILT_IN, Path(folder)]:
            for path in sorted((root / "staging").glob("*.toml")):
                by_name[path.stem] = _read_table(path, by_name.pop(path.stem, None))
        self.all = list(by_name.values())
        self._by_key = {k: t for t in self.all for k in (t.name, *t.aliases, *t.sites)}
        self.other = by_name["other"]

    def of(self, given: str | None, read: Value | None) -> Table | None:
        """The table of the site that the caller gave, or else of the one that was read."""
        if given and given not in self._by_key and not re.fullmatch(r"C\d\d", given):
            names = ", ".join(sorted(table.name for table in self.all))
            raise ReportError(f"site must be an ICD-O code such as C50, or one of {names}")
        return self._by_key.get(given or str(read))


def load_tables(folder: Folder = None) -> Tables:
    return _load_tables(None if folder is None else os.fspath(folder), stamp(folder))


@lru_cache(maxsize=8)
def _load_tables(folder: str | None, _: Stamp) -> Tables:
    return Tables(folder)


def _read_table(path: Path, base: Table | None) -> Table:
    data = read_toml(path)
    if unknown := set(data) - {*_AXES, "sites", "aliases", "unsampled_nodes_are_n0"}:
        raise ReportError(f"{path}: a staging table has no {min(unknown)}")
    rows = dict(base.rows) if base else {}
    for axis in _AXES:
        blocks = data.get(axis, [])
        for block in blocks if isinstance(blocks, list) else [None]:
            if not isinstance(block, dict) or set(block) != {"editions", "rows"}:
                raise ReportError(f"{path}: each [[{axis}]] must have editions and rows")
            parsed = tuple(_read_row(row, path) for row in _list(block["rows"], str, path))
            rows |= {(axis, edition): parsed for edition in _list(block["editions"], int, path)}
    names = {
        name.removeprefix("no_")
        for block in rows.values()
        for row in block
        for c in row.choices
        for name in c
    }
    return Table(
        name=path.stem,
        sites=(*_list(data.get("sites", []), str, path), *(base.sites if base else ())),
        aliases=(*_list(data.get("aliases", []), str, path), *(base.aliases if base else ())),
        unsampled_nodes_are_n0=bool(
            data.get("unsampled_nodes_are_n0", base and base.unsampled_nodes_are_n0)
        ),
        rows=rows,
        features=frozenset(filter(_FEATURE.fullmatch, names)),
    )


def _list(value: Any, of: type, path: Path) -> list[Any]:
    if not isinstance(value, list) or not all(isinstance(item, of) for item in value):
        raise ReportError(f"{path}: {value!r} must be a list of {of.__name__}")
    return value


def _read_row(text: str, path: Path) -> Row:
    rule, _, assuming = text.partition(", assuming ")
    value, _, conditions = rule.partition(" if ")
    if value != "unknown" and not (_NUMERAL.match(value) and value.isalnum()):
        raise ReportError(f"{path}: the row {text!r} must start with a category or a stage")
    comparisons, choices = [], []
    for condition in conditions.split(" and ") if conditions else []:
        names = tuple(condition.split(" or "))
        if match := _COMPARISON.fullmatch(condition):
            comparisons.append((match[1], match[2], float(match[3])))
        elif all(_CATEGORY.fullmatch(name) or _FEATURE.fullmatch(name) for name in names):
            choices.append(names)
        else:
            raise ReportError(f"{path}: cannot read {condition!r} in the row {text!r}")
    return Row(value, tuple(comparisons), tuple(choices), assuming)
