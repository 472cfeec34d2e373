"""The steward's commands for loading."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import oncochart
from oncochart.cli.options import DryRun, Form, Scheduler, assignments, with_dialect, with_warehouse
from oncochart.cli.output import Format, note, progress, show
from oncochart.workers import cluster_or, processes

if TYPE_CHECKING:
    from etl.load.summary import Summary

SOME_REJECTED = 3

OneSource = Annotated[str | None, Option(help="Only this source.")]
Id = Annotated[
    str | None, Option("--id", help="The column that identifies the patient.", metavar="COLUMN")
]
Record = Annotated[str, Argument(help="The hospital's record number.")]
Authority = Annotated[str | None, Option(help="Who gave the number, if several hospitals have it.")]


@with_warehouse
def run(
    warehouse: "oncochart.Warehouse",
    config: Annotated[Path, Argument(help="The TOML configuration.")],
    data: Annotated[
        Path | None, Option(help="The folder that its paths are relative to.", metavar="DIR")
    ] = None,
    dry_run: DryRun = False,
    allow_loss: Annotated[
        list[str] | None,
        Option(help="Let this source be missing, empty or much smaller.", metavar="SOURCE"),
    ] = None,
    scheduler: Scheduler = None,
    form: Form = Format.table,
) -> None:
    """Load the sources of a configuration: the nightly job.

    Example: oncochart etl run hospital.toml --data /srv/exports
    """
    with progress() as report, cluster_or(processes, scheduler) as executor:
        summary = warehouse.steward.run(
            config,
            data,
            dry_run=dry_run,
            allow_loss=allow_loss or (),
            executor=executor,
            progress=report,
        )
    finish(summary, form)


@with_warehouse
@with_dialect
def load(
    warehouse: "oncochart.Warehouse",
    dialect: dict[str, Any],
    path: Annotated[
        Path, Argument(help="A table with one row a patient, a file of messages, or a folder.")
    ],
    kind: Annotated[str, Option("--as", help="table, i2b2, i2b2-etl, hl7 or fhir.")] = "table",
    id: Id = None,
    no_consent_required: Annotated[
        bool, Option("--no-consent-required", help="State that these patients need no consent.")
    ] = False,
    name: Annotated[str | None, Option(help="The source's name, if not the file's.")] = None,
    authority: Annotated[
        str, Option(help="Who gave the ids. Equal ids of one authority are one patient.")
    ] = "hospital",
    authorities: Annotated[
        list[str] | None,
        Option(
            "--same-authority",
            help="HL7's or FHIR's name for one. Repeatable.",
            metavar="THEIRS[=OURS]",
        ),
    ] = None,
    language: Annotated[str, Option(help="Of the reports in messages: en, it or zh.")] = "en",
    keep: Annotated[
        list[str] | None,
        Option(help="Load this column whole, though it looks identifying.", metavar="COLUMN"),
    ] = None,
    lists: Annotated[
        list[str] | None,
        Option("--list", help="This column lists lesions, as 5,2.", metavar="COLUMN"),
    ] = None,
    rename: Annotated[
        list[str] | None,
        Option(help='Read a column as if so headed: "Size=Tumour size (mm)".', metavar="OLD=NEW"),
    ] = None,
    keep_dates: Annotated[
        bool, Option("--keep-dates", help="The dates are de-identified already.")
    ] = False,
    allow_loss: Annotated[
        bool, Option("--allow-loss", help="Let the file be much smaller than last time.")
    ] = False,
    dry_run: DryRun = False,
    form: Form = Format.table,
) -> None:
    """Load one source with no configuration.

    Example: oncochart load study.xlsx --id "Patient ID" --no-consent-required
    """
    with progress() as report, processes() as executor:
        summary = warehouse.steward.load(
            path,
            consent_required=not no_consent_required,
            kind=kind,
            id=id,
            name=name,
            authority=authority,
            authorities=dict(
                assignments(
                    [one if "=" in one else f"{one}={authority}" for one in authorities or ()],
                    "--same-authority",
                )
            ),
            language=language,
            keep=keep or (),
            lists=lists or (),
            keep_dates=keep_dates,
            allow_loss=allow_loss,
            dialect=dialect | {"aliases": dict(assignments(rename, "--rename"))},
            dry_run=dry_run,
            executor=executor,
            progress=report,
        )
    finish(summary, form)


def finish(summary: "Summary", form: Format) -> None:
    from warehouse.queries import Rows

    rows = [tally.as_row() for tally in summary.sources]
    show(Rows.of(rows, list(rows[0])), form)
    for line in (summary.headline(), *summary.notes):
        note(line)
    if summary.rejected:
        raise Exit(SOME_REJECTED)


@with_warehouse
def status(
    warehouse: "oncochart.Warehouse",
    runs: Annotated[int, Option(min=1, help="How many runs to show.")] = 3,
    form: Form = Format.table,
) -> None:
    """Show the latest runs, and what became of each source's rows."""
    show(warehouse.steward.status(runs), form)


@with_warehouse
def rejects(
    warehouse: "oncochart.Warehouse", source: OneSource = None, form: Form = Format.table
) -> None:
    """List rejected rows by file, row, column and reason."""
    show(warehouse.steward.rejects(source), form)


@with_warehouse
def waiting(
    warehouse: "oncochart.Warehouse", source: OneSource = None, form: Form = Format.table
) -> None:
    """List the records whose rows wait for their patient or for consent."""
    show(warehouse.steward.waiting(source), form)


@with_warehouse
def values(
    warehouse: "oncochart.Warehouse", source: OneSource = None, form: Form = Format.table
) -> None:
    """List the values that no map knows or that are withheld, commonest first."""
    show(warehouse.steward.values(source), form)


@with_warehouse
def disagreements(
    warehouse: "oncochart.Warehouse", source: OneSource = None, form: Form = Format.table
) -> None:
    """List where reports and the registry disagree."""
    show(warehouse.steward.disagreements(source), form)


@with_dialect
def draft(
    dialect: dict[str, Any],
    files: Annotated[list[Path], Argument(help="The tables.")],
    id: Id = None,
) -> None:
    """Print a starting configuration for some tables.

    Example: oncochart etl draft patients.csv labs.csv > hospital.toml
    """
    print(oncochart.draft(*files, id=id, **dialect))


@with_warehouse
def withdraw(warehouse: "oncochart.Warehouse", record: Record, authority: Authority = None) -> None:
    """Remove a patient now, without waiting for the consent source."""
    warehouse.steward.withdraw(record, authority)
    note("The patient has been removed, and later loads will leave them out.")


@with_warehouse
def reinstate(
    warehouse: "oncochart.Warehouse", record: Record, authority: Authority = None
) -> None:
    """Let a withdrawn patient be loaded again."""
    warehouse.steward.reinstate(record, authority)
    note("The next run loads the patient, if the consent source agrees.")
