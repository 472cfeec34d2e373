"""The `sql` command."""

import sys
from typing import Annotated

from typer import Argument, Option

import oncochart
from oncochart.cli.options import Form, Save, with_warehouse
from oncochart.cli.output import Format, note, show
from warehouse.errors import InputError
from warehouse.wording import counted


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
