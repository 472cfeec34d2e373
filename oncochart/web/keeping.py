"""Saving, reopening, widening and exporting cohorts."""

import tempfile
from pathlib import Path

from starlette.responses import Response

from oncochart.web.criteria import Criteria, quoted
from oncochart.web.visit import Visit
from warehouse.errors import InputError

FILES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}


def listing(visit: Visit) -> Response:
    cohorts = [
        one | {"members": _members(one["name"])} for one in visit.warehouse.saved().records()
    ]
    login = visit.visitor.database.researcher_login().get("user")
    return visit.page("saved.html", cohorts=cohorts, login=login)


def reopen(visit: Visit) -> Response:
    """With a row for each of its criteria."""
    return visit.go("/", criteria=Criteria.of(visit.cohort().steps))


def save(visit: Visit) -> Response:
    with visit.warehouse.snapshot():
        visit.cohort().save(name := _free_name(visit))
    return visit.go("/", "by", saved=name)


def widen(visit: Visit) -> Response:
    """Saves the cohort in hand, or else the patient asked about, with the neighbours ticked."""
    if not (chosen := visit.patients("chosen")):
        raise InputError("Tick the patients to add.")
    with visit.warehouse.snapshot():
        own = visit.cohort().patients.tolist() if visit.criteria.active else []
        visit.warehouse.save(name := _free_name(visit), {*own, *visit.patients("patient"), *chosen})
    return visit.go("/", criteria=_members(name), saved=name)


def delete(visit: Visit) -> Response:
    visit.warehouse.delete(visit.fields.get("name", ""))
    return visit.go("/saved")


def export(visit: Visit) -> Response:
    if (kind := visit.text("kind")) not in FILES:
        raise InputError(f"A cohort is exported as {', '.join(FILES)}.")
    with tempfile.TemporaryDirectory() as folder, visit.warehouse.snapshot():
        file = Path(folder) / f"cohort.{kind}"
        visit.cohort().export(file, facts=visit.text("rows") == "facts")
        headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
        return Response(file.read_bytes(), headers=headers, media_type=FILES[kind])


def _free_name(visit: Visit) -> str:
    name = visit.text("name")
    if not visit.text("replace") and any(name == row[0] for row in visit.warehouse.saved().rows):
        raise InputError(
            f"A cohort is saved as '{name}' already. Give another name, or tick Replace."
        )
    return name


def _members(name: str) -> Criteria:
    return Criteria.of([f"cohort {quoted(name)}"])
