"""The `oncochart` command: its list of subcommands, and how errors become exit statuses."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Annotated, Any

import typer

from analytics.errors import AnalysisError
from cbr.errors import CaseBaseError
from nlp.errors import ReportError
from oncochart.cli import (
    analysis,
    cohort,
    db,
    demo,
    etl,
    options,
    pirads,
    reports,
    research,
    similar,
    workbench,
)
from oncochart.cli.output import note
from warehouse.errors import InputError, OncochartError, fault

PLAIN: dict[str, Any] = {
    "rich_markup_mode": None,
    "no_args_is_help": True,
    "pretty_exceptions_enable": False,
}


def _group(description: str, *commands: options.Command) -> typer.Typer:
    group = typer.Typer(help=description, add_completion=False, **PLAIN)
    for command in commands:
        group.command(command.__name__.rstrip("_"))(command)
    return group


app = _group(
    "A de-identified research warehouse for a cancer centre. Start with: oncochart demo",
    demo.demo,
    workbench.serve,
    cohort.cohort,
    research.sql,
    similar.similar,
    similar.validate,
    analysis.associate,
    analysis.prepare,
    reports.extract,
    etl.load,
)
app.add_typer(
    _group(
        "Load the hospital's sources, and see how loads went.",
        etl.run,
        etl.status,
        etl.rejects,
        etl.waiting,
        etl.values,
        etl.disagreements,
        etl.draft,
        etl.withdraw,
        etl.reinstate,
    ),
    name="etl",
)
app.add_typer(_group("Saved cohorts.", cohort.list_, cohort.refresh, cohort.delete), name="saved")
app.add_typer(
    _group("Find terms, and load more.", cohort.search, cohort.tree, cohort.load), name="ontology"
)
app.add_typer(
    _group("Named case bases for similar patients.", similar.build, similar.list_, similar.delete),
    name="casebase",
)
app.add_typer(
    _group("What a prostate MRI's findings imply.", pirads.train, pirads.predict), name="pirads"
)
app.add_typer(
    _group(
        "The workbench's named users.",
        workbench.add,
        workbench.list_,
        workbench.reset,
        workbench.remove,
    ),
    name="user",
)
app.add_typer(_group("From a query to the specimens.", db.pick), name="biobank")
app.add_typer(
    _group(
        "Look after the database.", db.url, db.stop, db.upgrade, db.backup, db.restore, db.audit
    ),
    name="db",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"oncochart {version('oncochart')}")
        raise typer.Exit


@app.callback()
def _before_any(
    home: options.Home = None,
    db: options.Db = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    options.place.update(home=home, db=db)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def main() -> None:
    # Libraries make a great many objects as they load, and looking through those for garbage, again
    # and again and once more at the end, would be a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    log = logging.getLogger("oncochart")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    # A scheduler's request to stop is handled like Ctrl-C: the run is undone and recorded.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # cron's locale may be unable to spell a name.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="oncochart")
    except OncochartError as error:
        _fail(str(error), error.exit_status)
    except (AnalysisError, CaseBaseError, ReportError) as error:
        _fail(str(error), InputError.exit_status)
    except OSError as error:
        where = (
            f" ({os.fsdecode(error.filename)})" if isinstance(error.filename, str | bytes) else ""
        )
        _fail(f"{error.strerror or error}{where}.", 1)
    except MemoryError:
        _fail("The machine ran out of memory.", 1)
    except Exception as error:
        if os.environ.get("ONCOCHART_DEBUG"):
            raise
        _fail(fault(error), 1)
    finally:
        try:
            sys.stdout.flush()
        except BrokenPipeError:  # such as `head` has read enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int) -> None:
    note(f"oncochart: {message}")
    sys.exit(status)
