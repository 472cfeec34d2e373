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
