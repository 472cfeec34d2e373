"""The steward's commands for the database and the biobank."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import oncochart
from oncochart.cli.options import Form, with_warehouse
from oncochart.cli.output import Format, note, show


@with_warehouse
def url(
    warehouse: "oncochart.Warehouse",
    steward: Annotated[
        bool, Option("--steward", help="The steward's URL, which reads identities.")
    ] = False,
) -> None:
    """Start the database if needed, and print the researcher's URL.

    Example: psql "$(oncochart db url)"
    """
    print(warehouse.steward.url() if steward else warehouse.url())


@with_warehouse
def stop(warehouse: "oncochart.Warehouse") -> None:
    """Stop the private server. The next command starts it again."""
    note("Stopped." if warehouse.steward.stop() else "It was not running.")


@with_warehouse
def upgrade(warehouse: "oncochart.Warehouse") -> None:
    """Bring the tables up to this version of oncochart."""
    warehouse.steward.upgrade()
    note("The database is up to date.")


@with_warehouse
def backup(
    warehouse: "oncochart.Warehouse", file: Annotated[Path, Argument(help="The file to write.")]
) -> None:
    """Write the whole warehouse, identities included, to one file."""
    warehouse.steward.backup(file)
    note(f"Wrote {file}. It holds identities and is not encrypted.")


@with_warehouse
def restore(
    warehouse: "oncochart.Warehouse",
    file: Annotated[Path, Argument(help="A file that `db backup` wrote.")],
    replace: Annotated[
        bool, Option("--replace", help="Replace the patients that are there.")
    ] = False,
) -> None:
    """Restore a backup. Patients who have withdrawn since stay out."""
    withdrawn = warehouse.steward.restore(file, replace)
    note("Restored." + (f" Left out, as withdrawn since: {withdrawn:,}." if withdrawn else ""))


@with_warehouse
def audit(
    warehouse: "oncochart.Warehouse",
    entries: Annotated[int, Option(min=1, help="How many entries to show.")] = 50,
    form: Form = Format.table,
) -> None:
    """Show the log of who did what, latest first."""
    show(warehouse.steward.audit(entries), form)


@with_warehouse
def pick(
    warehouse: "oncochart.Warehouse",
    query: Annotated[str, Argument(help="SQL that returns patient_num, and perhaps barcode.")],
    material: Annotated[
        list[str] | None, Option(help="Only specimens of, or made from, this.")
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Also those not known to be available.")
    ] = False,
    form: Form = Format.table,
) -> None:
    """List a query's available specimens with their original barcodes. This is logged.

    Example: oncochart biobank pick "SELECT * FROM patients_with('ER:negative')"
    """
    picked = warehouse.steward.pick_list(query, material or (), everything)
    show(picked, form)
    if not picked and not everything:
        note("None is known to be available. --all lists the others too.")
