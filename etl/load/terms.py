"""Gives the ontology the terms that the configuration declares and that the facts use."""

from dataclasses import replace

from etl.load.context import Run
from etl.load.feed import Feed
from etl.mapping.concepts import map_concepts
from etl.mapping.findings import MODIFIERS
from warehouse.errors import InputError
from warehouse.ontology import store, systems
from warehouse.ontology.terms import Role, Term, qualified_terms
from warehouse.ontology.variables import built_in


def declare_variables(run: Run) -> None:
    own = run.config.variables
    for feed in (feed for feed in run.feeds if not feed.configured):
        for code, theirs in feed.recipe.variables.items():
            if code in own and (own[code].type, own[code].unit) != (theirs.type, theirs.unit):
                raise InputError(
                    f"The source '{feed.name}' already has a variable {code} of another type or unit. "
                    "Give this one another name."
                )
    variables = dict(built_in())
    for declared in (*(feed.recipe.variables for feed in run.feeds), own):
        for code, one in declared.items():
            # Each source's names for a variable go on working.
            names = dict.fromkeys([*variables.get(code, one).synonyms, *one.synonyms])
            variables[code] = one.model_copy(update={"synonyms": list(names)})
    terms = [term for code, one in variables.items() for term in one.terms(code)]
    for feed in run.feeds:
        if feed.configured and feed.source.names_drugs:
            terms += feed.vocabulary.drug_terms()
    run.summary.changed |= bool(store.save(run.session, terms))
    # A value that is no longer listed stays only while facts have it.
    run.concepts.update(
        run.session.column(
            """UPDATE term SET declared = false
               WHERE declared AND variable = ANY (%s) AND code <> ALL (%s) RETURNING code""",
            [list(own), [term.code for term in terms]],
        )
    )


def declare_dictionary(run: Run, feed: Feed) -> None:
    """Before any fact is mapped: a fact may need its code to be in the dictionary."""
    assert feed.source.concepts
    terms: list[Term] = []
    for rows in feed.pending:
        if feed.source.patient:
            admitted = run.registry.standing(feed.recipe.needs_consent).filter("admitted")
            rows = rows.join(admitted, "record_num", how="semi")
        terms += map_concepts(feed.cells(rows, feed.concept_problems), feed.source.concepts)
    # Names that come with patients' rows last only as long as a fact has the code.
    if feed.source.patient:
        feed.names = [replace(term, declared=False) for term in terms]
    else:
        store.save(
            run.session, (term for term in terms if term.code not in feed.vocabulary.variables)
        )


def add_used(run: Run, modifiers: set[str]) -> None:
    session = run.session
    coded = {code: system for feed in run.feeds for code, system in feed.vocabulary.coded.items()}
    store.save(session, (term for feed in run.feeds for term in feed.names))
    present = store.fetch(session, coded)
    named = {code: own for feed in run.feeds for code, own in feed.vocabulary.named.items()}
    store.save(
        session,
        (
            term
            for code, system in coded.items()
            if code not in present
            for term in _named(systems.lineage(system, code), named.get(code))
        ),
    )
    qualified = [pair for feed in run.feeds for pair in feed.vocabulary.qualified.values()]
    about = store.fetch(session, {code for code, _ in qualified})
    store.save(
        session, (term for code, how in qualified for term in qualified_terms(about[code], how))
    )
    # A code whose only rows were rejected is pruned with the rest.
    run.concepts.update(coded, (code for feed in run.feeds for code in feed.vocabulary.qualified))
    run.concepts.update(term.code for feed in run.feeds for term in feed.names)
    session.execute(
        r"""INSERT INTO modifier_dimension (modifier_path, modifier_cd, name_char)
            SELECT '\' || code || '\', code, name FROM unnest(%s::text[], %s::text[]) m (code, name)
            WHERE code <> '@' ON CONFLICT DO NOTHING""",
        [sorted(modifiers), [MODIFIERS.get(code, code) for code in sorted(modifiers)]],
    )


def _named(line: list[Term], given: tuple[str | None, Role] | None) -> list[Term]:
    """A system that brings no names or roles of its own takes those that came with the facts."""
    own, *above = line
    if given is None or own.role == "diagnosis":
        return line
    return [replace(own, name=given[0] or own.name, role=given[1]), *above]
