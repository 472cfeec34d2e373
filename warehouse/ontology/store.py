"""Keeps terms and edges in the database, and what is derived from them in step."""

import dataclasses
import json
from collections.abc import Collection, Iterable

from warehouse.ontology import derived
from warehouse.ontology.terms import Term, fold
from warehouse.session import Session

COLUMNS = [field.name for field in dataclasses.fields(Term) if field.name != "parents"]
WORTH_ANALYSING = 500


def fetch(session: Session, codes: Collection[str]) -> dict[str, Term]:
    records = session.records(
        """SELECT *, ARRAY(SELECT parent FROM term_edge WHERE child = code AND mapping = ''
                           ORDER BY 1) AS parents
           FROM term WHERE code = ANY (%s)""",
        [list(codes)],
    )
    for record in records:
        record.update(parents=tuple(record["parents"]), synonyms=tuple(record["synonyms"]))
    return {record["code"]: Term(**record) for record in records}


def save(session: Session, terms: Iterable[Term]) -> int:
    """Add terms. A declared term replaces what is there; another only fills a gap.

    Returns the number of terms that changed.
    """
    wanted: dict[str, Term] = {}
    for term in terms:
        if term.declared or term.code not in wanted:
            wanted[term.code] = dataclasses.replace(term, parents=tuple(sorted(set(term.parents))))
    present = fetch(session, wanted)
    changed = [
        term
        for code, term in wanted.items()
        if code not in present or (term.declared and term != present[code])
    ]
    if not changed:
        return 0
    codes = [term.code for term in changed]
    rows = [{name: getattr(term, name) for name in COLUMNS} for term in changed]
    edges = [(term.code, parent) for term in changed for parent in term.parents]
    former_parents = _delete(session, codes)
    session.execute(
        "INSERT INTO term SELECT * FROM json_populate_recordset(NULL::term, %s)", [json.dumps(rows)]
    )
    session.execute(
        "INSERT INTO term_edge SELECT edge ->> 0, edge ->> 1 FROM json_array_elements(%s) edge",
        [json.dumps(edges)],
    )
    names = {
        (fold(name)[:300], term.code)
        for term in changed
        for name in (term.code, term.name, *term.synonyms)
    }
    session.execute(
        "INSERT INTO term_name SELECT pair ->> 0, pair ->> 1 FROM json_array_elements(%s) pair",
        [json.dumps(list(names))],
    )
    derived.refresh(session, codes, former_parents)
    if len(changed) >= WORTH_ANALYSING:
        analyse(session)
    return len(changed)


def analyse(session: Session) -> None:
    """Without statistics, the planner joins thousands of terms to each other row by row."""
    session.execute("ANALYZE term, term_name, term_edge, term_closure, concept_dimension, i2b2")


def link(session: Session, mapping: str, edges: Collection[tuple[str, str]]) -> None:
    """Make these the edges that a mapping adds. A child need not be a term yet."""
    old = session.rows(
        "DELETE FROM term_edge WHERE mapping = %s RETURNING child, parent", [mapping]
    )
    session.execute(
        "INSERT INTO term_edge SELECT edge ->> 0, edge ->> 1, %s FROM json_array_elements(%s) edge",
        [mapping, json.dumps(list(edges))],
    )
    if changed := set(old) ^ set(edges):
        derived.refresh(session, {child for child, _ in changed}, {parent for _, parent in changed})


def prune(session: Session, codes: Collection[str]) -> None:
    """Remove those of these terms, and of the terms above them, that nothing needs any longer.

    A rare diagnosis must not outlive, in the ontology, the one patient who had it.
    """
    while codes:
        unused = session.records(
            """SELECT code, about FROM term t
               WHERE code = ANY (%s) AND NOT declared
                 AND (SELECT true FROM observation_fact WHERE concept_cd = t.code LIMIT 1) IS NULL
                 AND code NOT IN (SELECT concept_cd FROM identity.text_value WHERE variable IS NULL)
                 AND NOT EXISTS (SELECT FROM term_edge WHERE parent = t.code)
                 AND code NOT IN (SELECT about FROM term WHERE about IS NOT NULL)""",
            [list(codes)],
        )
        if not unused:
            return
        gone = [term["code"] for term in unused]
        parents = _delete(session, gone)
        derived.refresh(session, gone, parents)
        codes = {*parents, *(term["about"] for term in unused if term["about"])}


def _delete(session: Session, codes: list[str]) -> list[str]:
    for table in ("term", "term_name"):
        session.execute(f"DELETE FROM {table} WHERE code = ANY (%s)", [codes])
    own_edges = "DELETE FROM term_edge WHERE child = ANY (%s) AND mapping = '' RETURNING parent"
    return session.column(own_edges, [codes])
