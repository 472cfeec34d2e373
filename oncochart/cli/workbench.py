"""Commands for the workbench and its named users."""

from typing import Annotated

from typer import Argument, Option

import oncochart
from oncochart.cli.options import Form, with_warehouse
from oncochart.cli.output import Format, note, show

Name = Annotated[str, Argument(help="The name that they sign in with.")]


@with_warehouse
def serve(
    warehouse: "oncochart.Warehouse",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8484,
    steward: Annotated[
        bool, Option("--steward", help="The link also shows reports and loads.")
    ] = False,
    public_url: Annotated[
        str | None, Option(help="The https:// address of the proxy in front.", metavar="URL")
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. Any other needs --public-url.")
    ] = "127.0.0.1",
    time_limit: Annotated[
        float, Option(min=0.001, max=86400, help="Seconds after which a query is cancelled.")
    ] = 30,
) -> None:
    """Start the workbench, and print its link."""
    from oncochart.web.server import run

    run(warehouse._database, host, port, public_url, steward, time_limit)


@with_warehouse
def add(
    warehouse: "oncochart.Warehouse",
    name: Name,
    role: Annotated[str, Option(help="steward, researcher or aggregate-only.")],
) -> None:
    """Add a user, and print their password."""
    _hand_over(warehouse.steward.add_user(name, role))


@with_warehouse
def list_(warehouse: "oncochart.Warehouse", form: Form = Format.table) -> None:
    """List the users, with their roles and their logins for psql."""
    show(warehouse.steward.users(), form)


@with_warehouse
def reset(warehouse: "oncochart.Warehouse", name: Name) -> None:
    """Print a new password. The old one stops working."""
    _hand_over(warehouse.steward.reset_user(name))


@with_warehouse
def remove(warehouse: "oncochart.Warehouse", name: Name) -> None:
    """End a user's access now. Their saved cohorts stay."""
    warehouse.steward.remove_user(name)
    note("Removed.")


def _hand_over(password: str) -> None:
    note("Their password, which is shown only now:")
    print(password)
