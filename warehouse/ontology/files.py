"""Ontology files as terms, and as links from other systems' codes to those terms."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from warehouse.errors import InputError
from warehouse.files import read_lines
from warehouse.ontology.terms import Term, concept_code

MOST_TERMS = 500_000
UMLS = "UMLS"
# Positions in MRCONSO and MRREL, which have no header.
CUI, LAT, TS, STT, ISPREF, SAB, CODE, STR, SUPPRESS = 0, 1, 2, 4, 6, 11, 13, 14, 16
REL, CUI2, REL_SAB, REL_SUPPRESS = 3, 4, 10, 14


@dataclass
class Ontology:
    terms: list[Term] = field(default_factory=list)
    # (vocabulary, its code, our term): the same thing in another vocabulary.
    references: list[tuple[str, str, str]] = field(default_factory=list)


def entry(
    code: str,
    name: str | None,
    parents: Iterable[str],
    synonyms: Iterable[str] = (),
    obsolete: bool = False,
) -> Term:
    above = tuple(concept_code(parent) for parent in parents if parent != code)
    return Term(
        concept_code(code),
        (name or code)[:2000],
        "any",
        above,
        "diagnosis",
        synonyms=tuple(dict.fromkeys(synonyms)),
        obsolete=obsolete,
    )


def read_obo(path: Path) -> Ontology:
    """An obsolete or alternative id lies under the term that took its place."""
    ontology = Ontology()
    for tags in _stanzas(path):
        code, name = _plain(tags["id"][0]), _unescaped(tags["name"][0]) if tags["name"] else None
        parents = [_plain(value) for value in tags["replaced_by"] or tags["is_a"]]
        quoted = (re.match(r'"((?:[^"\\]|\\.)*)"\s+EXACT', value) for value in tags["synonym"])
        synonyms = (_unescaped(found[1]) for found in quoted if found)
        obsolete = bool(tags["replaced_by"]) or "true" in map(_plain, tags["is_obsolete"])
        ontology.terms.append(entry(code, name, parents, synonyms, obsolete))
        for other in map(_plain, tags["alt_id"]):
            ontology.terms.append(replace(entry(other, None, [code], (), True), declared=False))
        for reference in map(_plain, tags["xref"]):
            vocabulary, _, local = reference.partition(":")
            ontology.references.append((vocabulary, local, concept_code(code)))
        _check_size(len(ontology.terms))
    return ontology


def read_rrf(folder: Path, vocabularies: Collection[str], linked: Collection[str]) -> Ontology:
    """UMLS concepts with their English names. If `vocabularies` are named, only theirs."""
    names: dict[str, list[str]] = defaultdict(list)
    references = []
    for row in _rrf(folder, "MRCONSO", SUPPRESS):
        if row[SAB] in linked:
            references.append((row[SAB], row[CODE], concept_code(UMLS, row[CUI])))
        if vocabularies and row[SAB] not in vocabularies:
            continue
        spellings = names[row[CUI]]
        if row[LAT] == "ENG" and row[SUPPRESS] in ("N", ""):
            preferred = (row[TS], row[STT], row[ISPREF]) == ("P", "PF", "Y")
            spellings.insert(0 if preferred else len(spellings), row[STR])
        _check_size(len(names))
    parents: dict[str, set[str]] = defaultdict(set)
    for row in _rrf(folder, "MRREL", REL_SUPPRESS):
        child, parent = (
            (row[CUI], row[CUI2]) if row[REL] in ("PAR", "RB") else (row[CUI2], row[CUI])
        )
        wanted = not vocabularies or row[REL_SAB] in vocabularies
        if (
            row[REL] in ("PAR", "RB", "CHD", "RN")
            and wanted
            and parent in names
            and row[REL_SUPPRESS] in ("N", "")
        ):
            parents[child].add(f"{UMLS}:{parent}")
    terms = [
        entry(
            f"{UMLS}:{cui}",
            next(iter(spellings), None),
            sorted(parents[cui]),
            [cui, *spellings[1:]],
        )
        for cui, spellings in names.items()
    ]
    return Ontology(terms, references)


def from_rows(rows: Iterable[Mapping[str, str | None]], system: str) -> Ontology:
    """Rows with `code`, and any of `name`, `parents`, `replaced_by` and `synonyms`. A code may have
    several rows, and a cell several values parted by | or ;."""
    names: dict[str, str | None] = {}
    parents: dict[str, list[str]] = defaultdict(list)
    synonyms: dict[str, list[str]] = defaultdict(list)
    heirs: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if not (code := row["code"]):
            continue
        names[code] = names.get(code) or row.get("name")
        for key, listed in (("parents", parents), ("replaced_by", heirs), ("synonyms", synonyms)):
            listed[code] += [
                part.strip() for part in re.split(r"[|;]", row.get(key) or "") if part.strip()
            ]
    names |= {
        parent: None
        for listed in (*parents.values(), *heirs.values())
        for parent in listed
        if parent not in names
    }
    _check_size(len(names))
    prefix = f"{system}:" if system else ""
    return Ontology(
        [
            entry(
                prefix + code,
                name or code,
                (prefix + parent for parent in heirs[code] or parents[code]),
                [code, *synonyms[code]],
                bool(heirs[code]),
            )
            for code, name in names.items()
        ]
    )


def _check_size(count: int) -> None:
    if count > MOST_TERMS:
        raise InputError(
            f"The ontology has more than the limit of {MOST_TERMS:,} terms. For UMLS, choose with --vocabulary."
        )


def _lines(path: Path) -> Iterator[str]:
    try:
        yield from read_lines(path, "utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text, as its format requires.") from None


def _rrf(folder: Path, name: str, last: int) -> Iterator[list[str]]:
    path = next(
        (
            path
            for path in sorted(folder.iterdir())
            if path.name.upper() in (f"{name}.RRF", f"{name}.RRF.GZ")
        ),
        None,
    )
    if path is None:
        raise InputError(f"{folder} has no {name}.RRF.")
    for number, line in enumerate(_lines(path), 1):
        row = line.rstrip("\r\n").split("|")
        if len(row) > last:
            yield row
        elif line.strip():
            raise InputError(f"{path}, line {number}: too few fields for {name}.")


def _stanzas(path: Path) -> Iterator[dict[str, list[str]]]:
    tags: dict[str, list[str]] | None = None
    for line in map(str.strip, itertools.chain(_lines(path), ["[end]"])):
        if line.startswith("["):
            if tags and tags["id"]:
                yield tags
            tags = defaultdict(list) if line == "[Term]" else None
        elif tags is not None:
            tag, _, value = line.partition(":")
            if value.strip():
                tags[tag].append(value.strip())


def _plain(value: str) -> str:
    """An id, without the comment or the qualifiers after it."""
    return value.split()[0]


def _unescaped(value: str) -> str:
    return re.sub(
        r"\\(.)",
        lambda found: " " if found[1] in "ntW" else found[1],
        re.sub(r"\s+! .*$", "", value),
    )
