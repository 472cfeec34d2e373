"""Cohorts and the ontology."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import oncochart
from oncochart.cli.options import Form, Save, with_dialect, with_warehouse
from oncochart.cli.output import Format, note, show, show_json
from warehouse.errors import InputError
from warehouse.wording import counted


@with_warehouse
def cohort(
    warehouse: "oncochart.Warehouse",
    expression: Annotated[
        str | None, Argument(help="The criteria, joined by and, or, not.")
    ] = None,
    i2b2: Annotated[
        Path | None, Option("--i2b2", help="An i2b2 query instead.", metavar="FILE.xml")
    ] = None,
    save: Save = None,
    show_sql: Annotated[
        bool, Option("--show-sql", help="Print only the SQL that finds these patients.")
    ] = False,
    attrition: Annotated[
        bool, Option("--attrition", help="Show who goes at each criterion.")
    ] = False,
    by: Annotated[
        list[str] | None, Option(help="Break down by sex, age, vital status or a term. Repeatable.")
    ] = None,
    why: Annotated[
        int | None, Option(help="Explain why this patient is in or out.", metavar="PATIENT")
    ] = None,
    export: Annotated[
        Path | None, Option(help="Write a .csv, .xlsx or .parquet file.", metavar="FILE")
    ] = None,
    column: Annotated[
        list[str] | None, Option(help='Export this, such as ER or "max PSA". Repeatable.')
    ] = None,
    facts: Annotated[
        bool, Option("--facts", help="Export one row a fact, not one a patient.")
    ] = False,
    form: Form = Format.table,
) -> None:
    """Count the patients who meet some criteria.

    Example: oncochart cohort '"Breast cancer" and ER = positive and "Tumour size" > 2 cm' --attrition
    """
    from warehouse.queries import Rows

    query = expression if i2b2 is None else i2b2
    if query is None or (i2b2 and expression is not None):
        raise InputError("Give either an expression or --i2b2 FILE.")
    if (column or facts) and not export:
        raise InputError("--column and --facts go with --export FILE.")
    if show_sql and form is not Format.json and (attrition or by or why is not None):
        raise InputError("--show-sql prints only the SQL. Ask for the tables apart from it.")
    tables: dict[str, Rows] = {}
    with warehouse.snapshot():
        found = warehouse.cohort(query)
        statement = found.sql if show_sql else None
        tables |= {"attrition": found.attrition()} if attrition else {}
        tables |= {"breakdowns": found.breakdown(*by)} if by else {}
        tables |= {"why": found.why(why)} if why is not None else {}
        if form is Format.csv and len(tables) > 1:
            raise InputError("CSV holds one table. Ask for one of --attrition, --by and --why.")
        notes = list(found.notes)
        if export:
            notes.append(
                f"Wrote {counted(found.export(export, column or (), facts=facts), 'row')} to {export}."
            )
        if save is not None:
            found.save(save)
            notes.append(f"Saved as the cohort '{save}'.")
    if form is Format.json:
        answer: dict[str, Any] = {"count": found.count, "notes": found.notes} | (
            {"sql": statement} if statement else {}
        )
        show_json(answer | {name: table.records() for name, table in tables.items()})
    elif statement:
        print(f"{statement};")
    elif form is Format.csv:
        show(next(iter(tables.values()), Rows(["count"], [[found.count]])), form)
    else:
        print(counted(found.count, "patient"))
        for name, table in tables.items():
            print(
                f"\nPatient {why} is {'in' if why in found.patients else 'not in'} the cohort."
                if name == "why"
                else ""
            )
            show(table, form)
    for line in notes:
        note(line)


@with_warehouse
def list_(warehouse: "oncochart.Warehouse", form: Form = Format.table) -> None:
    """List the saved cohorts."""
    show(warehouse.saved(), form)


@with_warehouse
def refresh(
    warehouse: "oncochart.Warehouse", name: Annotated[str, Argument(help="A saved cohort.")]
) -> None:
    """Run a saved cohort's definition again, and keep today's patients."""
    note(f"'{name}' now has {counted(warehouse.refresh(name), 'patient')}.")


@with_warehouse
def delete(
    warehouse: "oncochart.Warehouse", name: Annotated[str, Argument(help="A saved cohort.")]
) -> None:
    """Delete a saved cohort."""
    warehouse.delete(name)
    note(f"Deleted '{name}'.")


@with_warehouse
def search(
    warehouse: "oncochart.Warehouse",
    words: Annotated[list[str], Argument(help="Parts of a name, synonym or code.")],
    top: Annotated[int, Option(min=1, help="How many terms to list.")] = 25,
    form: Form = Format.table,
) -> None:
    """Find terms, with their numbers of patients.

    Example: oncochart ontology search breast
    """
    show(warehouse.search(" ".join(words), top), form)


@with_warehouse
def tree(
    warehouse: "oncochart.Warehouse",
    term: Annotated[str | None, Argument(help="Where to start. By default, at the roots.")] = None,
    depth: Annotated[int, Option(min=1, max=30, help="How many levels to show.")] = 2,
    empty: Annotated[bool, Option("--all", help="Also terms that no patient has.")] = False,
    form: Form = Format.table,
) -> None:
    """Show the terms under a term, with their numbers of patients."""
    show(warehouse.tree(term, depth, empty), form)


@with_warehouse
@with_dialect
def load(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    path: Annotated[Path, Argument(help="An OBO file, a folder of UMLS RRF files, or a table.")],
    mappings: Annotated[
        bool, Option("--mappings", help="The table maps local codes to terms.")
    ] = False,
    system: Annotated[str, Option(help="The prefix of a table's codes.")] = "",
    vocabulary: Annotated[
        list[str] | None, Option(help="Of UMLS, only this source. Repeatable.")
    ] = None,
    link: Annotated[
        list[str] | None, Option(help="Follow its references to a vocabulary, as ICD10CM=ICD10.")
    ] = None,
    form: Form = Format.table,
) -> None:
    """Load an ontology, or mappings from local codes to its terms.

    Example: oncochart ontology load doid.obo --link ICD10CM=ICD10
    """
    from warehouse.queries import Rows

    links = {one.partition("=")[0]: one.rpartition("=")[2] for one in link or ()}
    loaded = warehouse.steward.load_ontology(
        path,
        mappings=mappings,
        system=system,
        vocabularies=vocabulary or (),
        links=links,
        **dialect,
    )
    show(Rows.of([loaded], list(loaded)), form)
