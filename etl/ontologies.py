"""Loads an ontology, or a table of mappings from local codes, into the warehouse."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from etl.config.source import Dialect
from etl.draft.configs import source_name
from etl.reading.texts import read_records
from warehouse import state
from warehouse.database import Database
from warehouse.errors import InputError, suggestion
from warehouse.lock import begin_writing, take_lock
from warehouse.ontology import files, store, systems
from warehouse.ontology.variables import built_in
from warehouse.session import Session

# What each column of a table may be called.
TERM_HEADERS = {
    "code": ("code", "id", "child"),
    "name": ("name", "label"),
    "parents": ("parent", "parents"),
    "replaced_by": ("replaced_by",),
    "synonyms": ("synonyms", "synonym"),
}
MAPPING_HEADERS = {
    "code": ("code", "local", "local_code", "from"),
    "term": ("term", "target", "to", "maps_to"),
}


def read_ontology(
    path: Path, dialect: Dialect, system: str, vocabularies: Collection[str], links: Collection[str]
) -> files.Ontology:
    if path.is_dir():
        ontology = files.read_rrf(path, vocabularies, links)
    elif ".obo" in map(str.lower, path.suffixes):
        ontology = files.read_obo(path)
    else:
        ontology = files.from_rows(_rows(path, dialect, TERM_HEADERS, ("code", "parents")), system)
    if not ontology.terms:
        raise InputError(f"{path} has no terms.")
    return ontology


def load_ontology(
    database: Database,
    path: Path,
    dialect: Dialect,
    system: str,
    vocabularies: Collection[str],
    links: Mapping[str, str],
) -> dict[str, int]:
    """`links` maps a vocabulary that the ontology refers to, such as ICD10CM, to our system for it.
    Loading a file of the same name again replaces what it brought."""
    name = source_name(path)
    ontology = read_ontology(path, dialect, system, vocabularies, links)
    if taken := sorted(built_in().keys() & {term.code for term in ontology.terms}):
        raise InputError(
            f"{path} has the code {taken[0]}, which is a built-in variable's. Give it a prefix with --system."
        )
    referred = {vocabulary for vocabulary, *_ in ontology.references}
    for vocabulary in links.keys() - referred:
        raise InputError(
            f"{path} does not refer to {vocabulary}.{suggestion(vocabulary, referred)}"
        )
    codes = {term.code for term in ontology.terms}
    terms = [
        replace(term, parents=tuple(p for p in term.parents if p in codes), origin=name)
        for term in ontology.terms
    ]
    edges = {
        (local, term)
        for vocabulary, code, term in ontology.references
        if vocabulary in links
        and term in codes
        and (local := systems.spell(links[vocabulary], code))
    }
    with database.steward() as session:
        _begin(session)
        store.save(session, terms)
        dropped = session.column(
            "UPDATE term SET declared = false WHERE origin = %s AND code <> ALL (%s) RETURNING code",
            [name, list(codes)],
        )
        store.link(session, name, edges)
        store.prune(session, dropped)
        store.analyse(session)
    return {"terms": len(codes), "links": len(edges)}


def load_mappings(database: Database, path: Path, dialect: Dialect, system: str) -> dict[str, int]:
    """Put each local code under a term, whether or not a fact has that code yet."""
    rows = [
        row for row in _rows(path, dialect, MAPPING_HEADERS, tuple(MAPPING_HEADERS)) if row["term"]
    ]
    with database.steward() as session:
        _begin(session)
        matches = dict(
            session.rows(
                "SELECT asked, ARRAY(SELECT term_matches(asked)) FROM unnest(%s::text[]) asked",
                [list({row["term"] for row in rows})],
            )
        )
        edges = set()
        for row in rows:
            local, targets = systems.spell(system, row["code"] or ""), matches[row["term"]]
            if not local or len(targets) != 1:
                what = (
                    f"'{row['term']}' is not the code of one term"
                    if local
                    else "the local code is missing or malformed"
                )
                raise InputError(f"{path}, row {row['line']}: {what}. Nothing was loaded.")
            edges.add((local, targets[0]))
        store.link(session, f"map {source_name(path)}", edges)
        store.analyse(session)
    return {"terms": 0, "links": len(edges)}


def _begin(session: Session) -> None:
    take_lock(session)
    begin_writing(session)
    state.renew_version(session)


def _rows(
    path: Path, dialect: Dialect, headers: Mapping[str, tuple[str, ...]], required: tuple[str, ...]
) -> Iterator[dict[str, str | None]]:
    for line, cells in read_records(path, dialect, headers, required):
        yield cells | {"line": str(line)}
