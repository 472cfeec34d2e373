"""Reading reports with no database."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import oncochart
from nlp.errors import ReportError
from nlp.report import KINDS
from oncochart.cli.options import Form
from oncochart.cli.output import Format, note, show

FINDING = ["kind", "value", "text", "start", "end", "assertion", "ignored", "rule"]


def extract(
    files: Annotated[list[Path], Argument(help="Text files, one report each.")],
    language: Annotated[str, Option(help="en, it or zh.")] = "en",
    findings: Annotated[
        bool, Option("--findings", help="List every mention, not one answer a report.")
    ] = False,
    encoding: Annotated[str, Option(help="The files' encoding.")] = "utf-8",
    form: Form = Format.table,
) -> None:
    """Read stage, size and PI-RADS from reports.

    Example: oncochart extract report.txt --findings
    """
    from etl.config.file import parse_dialect
    from etl.reading.folder import read_text
    from warehouse.queries import Rows

    records = []
    for file in files:
        try:
            report = oncochart.extract(
                read_text(file, parse_dialect({"encoding": encoding}).encoding), language
            )
        except ReportError as error:
            raise ReportError(f"{file}: {error}") from None
        if findings:
            records += [
                {"file": str(file)} | {key: getattr(one, key) for key in FINDING}
                for one in report.findings
            ]
        else:
            records.append({"file": str(file), **report.summary})
        for kind, values in report.conflicts.items():
            note(f"{file}: no {kind}, as the report gives {' and '.join(map(str, values))}.")
    columns = (
        FINDING
        if findings
        else [kind for kind in KINDS if form is not Format.table or any(kind in r for r in records)]
    )
    show(Rows.of(records, ["file", *columns]), form)
