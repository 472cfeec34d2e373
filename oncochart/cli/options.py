"""Options that many commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import oncochart
from oncochart.cli.output import Format
from warehouse.errors import InputError

Command = Callable[..., None]

Home = Annotated[
    Path | None, Option(help="The warehouse's folder. Or set ONCOCHART_HOME.", metavar="DIR")
]
Db = Annotated[
    str | None, Option(help="An existing PostgreSQL. Or set ONCOCHART_DB.", metavar="URL")
]
Form = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the result.")]
Save = Annotated[
    str | None, Option(help="Keep the patients as a cohort of this name.", metavar="NAME")
]
Scheduler = Annotated[
    str | None, Option(help="Share the work out on this Dask cluster.", metavar="ADDRESS")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]

DIALECT = {
    "encoding": Annotated[str | None, Option(help="The file's encoding, if not UTF-8.")],
    "separator": Annotated[str | None, Option(help="The character between cells.")],
    "decimal": Annotated[str | None, Option(help="The decimal mark: . or ,")],
    "date_order": Annotated[str | None, Option(help="day-first or month-first.")],
    "date_format": Annotated[
        str | None, Option(help="Another spelling of dates, as for strftime.")
    ],
    "missing": Annotated[list[str] | None, Option(help="Text that means no value. Repeatable.")],
    "skip_rows": Annotated[int | None, Option(help="Rows under the header that are not data.")],
    "sheet": Annotated[str | None, Option(help="The workbook's sheet.")],
}

# --home and --db as given before the command's name.
place: dict[str, Any] = {"home": None, "db": None}


def expanding(
    name: str, options: dict[str, Any], combine: Callable[..., Any]
) -> Callable[[Command], Command]:
    """A decorator that shows Typer several options in place of one parameter."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {key: arguments.pop(key) for key in options}
            command(**arguments, **{name: combine(**given)})

        signature = inspect.signature(command)
        parameters = [one for one in signature.parameters.values() if one.name != name] + [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for key, kind in options.items()
        ]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate


def assignments(items: list[str] | None, option: str) -> list[tuple[str, str]]:
    """The two sides of each NAME=VALUE. Either side may hold <= or >=, and the name = too."""
    sides = []
    for item in items or ():
        if "=" not in item:
            raise InputError(f"Give {option} as NAME=VALUE.")
        at = max((sign.start() for sign in re.finditer("(?<![<>])=", item)), default=item.find("="))
        sides.append((item[:at].strip(), item[at + 1 :]))
    return sides


def _open(home: Path | None, db: str | None) -> "oncochart.Warehouse":
    return oncochart.open(home or place["home"], db or place["db"])


with_warehouse = expanding("warehouse", {"home": Home, "db": Db}, _open)
with_dialect = expanding("dialect", DIALECT, dict)
