"""A researcher's commands."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import oncochart
from oncochart.cli.options import Form, Save, with_dialect, with_warehouse
from oncochart.cli.output import Format, note, progress, show
from warehouse.errors import InputError
from warehouse.wording import counted

# A table on the screen shows this much. CSV and JSON hold everything.
SHOWN_VARIABLES = 7
SHOWN_PAIRS = 25
SHOWN_STATISTICS = ["x", "y", "n", "measure", "strength", "mic", "mas", "mev", "mcn", "p", "q"]


@with_warehouse
def sql(
    warehouse: "oncochart.Warehouse",
    statement: Annotated[str, Argument(help="The SQL, or - to read it from standard input.")],
    save: Save = None,
    steward: Annotated[
        bool, Option("--steward", help="Run it as the steward, who may read identities.")
    ] = False,
    form: Form = Format.table,
) -> None:
    """Run SQL as the researcher.

    Example: oncochart sql "SELECT count(*) FROM patients_with('Breast cancer')"
    """
    statement = sys.stdin.read() if statement == "-" else statement
    if steward and save is not None:
        raise InputError("--save cannot go with --steward: researchers can read a cohort's SQL.")
    show(warehouse.steward.sql(statement) if steward else warehouse.sql(statement, save=save), form)
    if save is not None:
        (size,) = (row["patients"] for row in warehouse.saved().records() if row["name"] == save)
        note(f"Saved {counted(size, 'patient')} as the cohort '{save}'.")


@with_warehouse
def similar(
    warehouse: "oncochart.Warehouse",
    patient_num: Annotated[int | None, Argument(help="The patient to start from.")] = None,
    cohort: Annotated[
        str | None, Option(help="Start from a saved cohort instead.", metavar="NAME")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many patients to list.")] = 10,
    lam: Annotated[
        float, Option("--lambda", min=0, max=1, help="The weight of diagnoses against variables.")
    ] = 0.5,
    variable: Annotated[list[str] | None, Option(help="Compare only these. Repeatable.")] = None,
    label: Annotated[str | None, Option(help="A category for IVDM to learn likeness from.")] = None,
    among: Annotated[
        str | None, Option(help="List only members of this cohort.", metavar="NAME")
    ] = None,
    save: Save = None,
    form: Form = Format.table,
) -> None:
    """List the patients most like one patient, or like a cohort.

    Example: oncochart similar 123456789 -k 5 --lambda 0.3
    """
    found = warehouse.similar(
        patient_num,
        cohort=cohort,
        k=k,
        lam=lam,
        variables=variable or (),
        label=label,
        among=among,
        save=save,
    )
    note(found.method())
    table = found.table
    if form is Format.table:
        known = [name for name in found.variables if found.asked[name].count()]
        shown = [*filter(None, [found.label]), *known[:SHOWN_VARIABLES]]
        if cohort is None:
            own = found.asked.select(shown).row(0, named=True)
            note(
                f"Patient {patient_num}: "
                + ", ".join(
                    f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
                    for name, value in own.items()
                )
            )
        table = table.select(
            *(name for name in table.columns if name not in found.asked.columns[1:]), *shown
        )
    show(table, form)


@with_warehouse
@with_dialect
def associate(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    cohort: Annotated[
        str | None, Option(help="Only this saved cohort's patients.", metavar="NAME")
    ] = None,
    file: Annotated[
        Path | None, Option("--from", help="A table to use instead of the warehouse.")
    ] = None,
    x: Annotated[
        list[str] | None, Option("-x", help="Test these against the rest. Repeatable.")
    ] = None,
    y: Annotated[
        list[str] | None, Option("-y", help="Test -x against only these. Repeatable.")
    ] = None,
    top: Annotated[int | None, Option(min=1, help="Print only the first so many pairs.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the permutation tests.")] = 0,
    form: Form = Format.table,
) -> None:
    """Rank pairs of variables by how surely they are associated.

    Example: oncochart associate -x "Tumour size"
    """
    if file and cohort:
        raise InputError("Give either --from or --cohort.")
    with progress() as report:

        def told(done: int, total: int) -> None:
            report("Testing pairs", done, total)

        if file:
            pairs = oncochart.associate(file, x, y, seed=seed, progress=told, **dialect)
        else:
            pairs = warehouse.associate(
                cohort=cohort, x=x or (), y=y or (), seed=seed, progress=told
            )
    shown = pairs.head(top or (SHOWN_PAIRS if form is Format.table else len(pairs)))
    if form is Format.table:
        shown = shown.select(*SHOWN_STATISTICS, *(["note"] if shown["note"].count() else []))
    show(shown, form)
    if len(shown) < len(pairs) and not top:
        note(
            f"The first {len(shown)} of {len(pairs):,} pairs. See more with --top or --format csv."
        )
