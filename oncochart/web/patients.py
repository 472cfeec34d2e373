"""A cohort's patients, and one patient's chart and reports."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from markupsafe import Markup
from starlette.responses import Response

from nlp.report import Answer, Finding, Report
from oncochart.render.reports import highlighted
from oncochart.render.timeline import timeline
from oncochart.values import cell
from oncochart.web.visit import Visit
from warehouse.charts import Chart
from warehouse.errors import InputError

PAGE = 50
LANES = {
    "visit": "Visits",
    "diagnosis": "Diagnoses",
    "baseline": "Findings",
    "treatment": "Treatments",
    "outcome": "Outcomes",
    "other": "Other",
    "specimen": "Specimens",
}


def listing(visit: Visit) -> Response:
    start = int(visit.number("start", 0, 0, 2**31))
    with visit.warehouse.snapshot():
        cohort = visit.cohort()
        people = cohort.members(start, PAGE).records()
    return visit.page("patients.html", count=cohort.count, people=people, start=start, step=PAGE)


def chart(visit: Visit) -> Response:
    number = _asked(visit)
    with visit.warehouse.snapshot():
        found = visit.warehouse.patient(number)
        why = visit.cohort().why(number).records() if visit.criteria.active else []
    events = _events(found)
    lanes = {
        lane: [
            (e["day"], f"{e['what']} {e['value']}")
            for e in events
            if e["lane"] == lane and e["day"] is not None
        ]
        for lane in LANES.values()
    }
    return visit.page(
        "patient.html",
        person=found.person,
        why=[(*key, list(rows)) for key, rows in groupby(why, itemgetter("criterion", "verdict"))],
        timeline=timeline({lane: marks for lane, marks in lanes.items() if marks}),
        days=[(*key, list(rows)) for key, rows in groupby(events, itemgetter("day", "date"))],
    )


def reports(visit: Visit) -> Response:
    number = _asked(visit)
    found = [one | {"marked": _marked(one)} for one in visit.warehouse.steward.reports(number)]
    return visit.page("reports.html", number=number, reports=found)


def _asked(visit: Visit) -> int:
    if (number := visit.patient()) is None:
        raise InputError("Give a patient's number.")
    return number


def _events(chart: Chart) -> list[dict[str, Any]]:
    """Visits, facts and specimens, in order of time, with the undated last."""

    def event(
        row: dict[str, Any], lane: str, what: str, value: list[Any], source: str
    ) -> dict[str, Any]:
        shown = " ".join(cell(part) for part in value if part is not None)
        return {
            "day": row["day"],
            "date": row["date"],
            "lane": LANES[lane],
            "what": what,
            "value": shown,
            "source": source,
        }

    events = [event(one, "visit", "Visit", [one["kind"]], "") for one in chart.visits.records()]
    for one in chart.facts.records():
        sign = (
            None
            if one["comparator"] == "=" or one["number_high"] is not None
            else one["comparator"]
        )
        high = None if one["number_high"] is None else f"to {cell(one['number_high'])}"
        how = ", derived" if one["derived"] else ", text" if one["from_report"] else ""
        value = [one["value"], sign, one["number"], high, one["unit"]]
        events.append(event(one, one["role"], one["name"], value, f"{one['source']}{how}"))
    for one in sorted(chart.specimens.records(), key=lambda one: one["material"] or "~"):
        value = [one["preservation"], one["amount"], one["unit"], f"({one['availability']})"]
        events.append(event(one, "specimen", one["material"] or "Specimen", value, one["barcode"]))
    if chart.person["survival_days"] is not None:
        end = {"day": chart.person["survival_days"], "date": None}
        events.append(
            event(end, "outcome", "Death" if chart.person["died"] else "Last contact", [], "")
        )
    return sorted(
        events, key=lambda e: (e["day"] is None, e["day"] or 0, e["date"] is None, str(e["date"]))
    )


def _marked(report: dict[str, Any]) -> Markup:
    """The highlights are the stored facts' spans, so they show what the warehouse holds."""
    findings = tuple(
        Finding(
            one["name"], cell(one["number"]), one["start"], one["end"], "",
            one["assertion"] if one["assertion"] in ("negated", "uncertain") else "asserted",
            "derived" if one["derived"] else "stated",
        )
        for one in report["facts"]
        if one["end"] - one["start"] < len(report["text"])  # a prediction spans it all
    )  # fmt: skip
    answers = {str(at): Answer(one.value, one.start, one.end) for at, one in enumerate(findings)}
    return Markup(highlighted(report["text"], Report(findings, answers)))
