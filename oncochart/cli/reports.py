"""Reading reports with no database."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import oncochart
from nlp.report import KINDS
from oncochart.cli.options import Form, Scheduler, with_dialect
from oncochart.cli.output import Format, note, show, show_json
from warehouse.files import PAGES, check_target, write_text

if TYPE_CHECKING:
    from oncochart.extraction import Extracted

FINDING = [
    "kind",
    "value",
    "text",
    "start",
    "end",
    "assertion",
    "historical",
    "relative",
    "ignored",
    "rule",
]
LESION = ["lesion", "pirads", "size_mm", "side", "zones", "levels"]
ANSWERS = [*KINDS, "derived", "conflicts"]


@with_dialect
def extract(
    dialect: dict[str, Any],
    files: Annotated[list[Path], Argument(help="Text files, tables or JSON Lines.")],
    language: Annotated[str, Option(help="en, it or zh.")] = "en",
    column: Annotated[str, Option(help="The column or key that holds the text.")] = "text",
    id: Annotated[str | None, Option("--id", help="The column or key that names a report.")] = None,
    findings: Annotated[
        bool, Option("--findings", help="List every mention, not one answer a report.")
    ] = False,
    lesions: Annotated[
        bool, Option("--lesions", help="List the lesions of prostate MRIs.")
    ] = False,
    html: Annotated[
        Path | None, Option(help="Also write the reports, highlighted.", metavar="FILE")
    ] = None,
    ontology: Annotated[
        Path | None, Option(help="Also find this ontology's terms.", metavar="FILE")
    ] = None,
    rules: Annotated[Path | None, Option(help="The site's own rule files.", metavar="DIR")] = None,
    site: Annotated[str | None, Option(help="The tumours' site, such as C50.")] = None,
    age: Annotated[
        float | None, Option(help="The patient's age, which thyroid stages need.")
    ] = None,
    edition: Annotated[
        int | None, Option(help="The AJCC edition, where a report names none.")
    ] = None,
    scheduler: Scheduler = None,
    form: Form = Format.table,
) -> None:
    """Read stage, size, grade, receptors and more from reports.

    Example: oncochart extract reports.csv --html reports.html
    """
    from oncochart.render.reports import page
    from oncochart.workers import cluster_or, processes

    if html:
        check_target(html, *PAGES, inputs=files)
    records: list[dict[str, Any]] = []
    listed = FINDING if findings else LESION if lesions else ANSWERS

    def kept(extracted: "Iterator[Extracted]") -> Iterator[Any]:
        for one in extracted:
            records.extend(_records(one, listed))
            yield one.name, one.text, one.report

    with cluster_or(processes, scheduler) as workers:
        read = kept(
            oncochart.extract_files(
                files,
                language,
                column=column,
                id=id,
                context={"site": site, "age": age, "edition": edition},
                ontology=ontology,
                rules=rules,
                executor=workers,
                **dialect,
            )
        )
        if html:
            write_text(html, "".join(page(read)))
        for _ in read:
            pass
    _show(records, listed, form)


def _records(one: "Extracted", listed: list[str]) -> list[dict[str, Any]]:
    place = {"file": one.file} | ({"row": one.row, "id": one.id} if one.row else {})
    if listed is LESION:
        return [place | {"lesion": n} | own.summary for n, own in enumerate(one.report.lesions, 1)]
    if listed is FINDING:
        return [
            place | {key: getattr(found, key) for key in FINDING} for found in one.report.findings
        ]
    conflicts = [
        f"{kind}: {' or '.join(map(str, values))}" for kind, values in one.report.conflicts.items()
    ]
    return [place | one.report.summary | ({"conflicts": conflicts} if conflicts else {})]


def _show(records: list[dict[str, Any]], listed: list[str], form: Format) -> None:
    from warehouse.queries import Rows

    if form is Format.json:
        show_json(records)
        return
    columns = ["file", "row", "id", *listed]
    if form is Format.table:
        columns = [
            name for name in columns if any(record.get(name) is not None for record in records)
        ]
    flat = [
        {
            key: ", ".join(value) if isinstance(value, list) else value
            for key, value in record.items()
        }
        for record in records
    ]
    show(Rows.of(flat, columns), form)
    if not set(columns) - {"file", "row", "id"}:
        note("Nothing was found.")
