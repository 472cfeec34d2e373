"""One request: who asks, what they sent, and the cohort that they have in hand."""

import math
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.responses import HTMLResponse, RedirectResponse, Response

from analytics.errors import AnalysisError
from cbr.errors import CaseBaseError
from oncochart.cohorts import Cohort
from oncochart.render.pages import render, templates
from oncochart.values import cell
from oncochart.web.criteria import Criteria
from oncochart.web.door import Visitor
from warehouse.accounts import AGGREGATE, STEWARD
from warehouse.errors import InputError, OncochartError

# Errors whose messages are written for the user.
TOLD = (OncochartError, AnalysisError, CaseBaseError)

templates.filters["cell"] = cell


def page(template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(render(template, **{"visit": None} | values), status)


class Visit:
    """The criteria travel in every address, so a page can be bookmarked, shared and gone back to."""

    def __init__(self, visitor: Visitor, path: str, fields: ImmutableMultiDict[str, str]) -> None:
        self.visitor, self.path, self.fields = visitor, path, fields
        self.warehouse = visitor.warehouse
        self.criteria = Criteria.of(fields.getlist("c"), fields.getlist("off"))
        self.is_masked, self.is_steward = visitor.role == AGGREGATE, visitor.role == STEWARD

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def number(self, name: str, usual: float, least: float, most: float) -> float:
        try:
            value = float(self.text(name) or usual)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise InputError(f"'{name}' must be a number from {least:,} to {most:,}.")
        return value

    def patients(self, name: str) -> list[int]:
        given = [text.strip() for text in self.fields.getlist(name) if text.strip()]
        for text in given:
            if not (text.isdecimal() and len(text) <= 10 and int(text) < 2**31):
                raise InputError(f"'{text}' is not a patient's number.")
        return list(map(int, given))

    def patient(self, name: str = "patient") -> int | None:
        return next(iter(self.patients(name)), None)

    def cohort(self) -> Cohort:
        return self.warehouse.cohort(self.criteria.expression)

    def state(self, *kept: str, criteria: Criteria | None = None) -> list[tuple[str, str]]:
        """The criteria and the `kept` fields, for a link or a form to pass on."""
        others = [(name, one) for name in kept for one in self.fields.getlist(name) if one]
        return [*(criteria or self.criteria).fields(), *others]

    def link(self, path: str, *kept: str, criteria: Criteria | None = None, **more: Any) -> str:
        fields = self.state(*(name for name in kept if name not in more), criteria=criteria)
        query = urlencode([*fields, *((k, v) for k, v in more.items() if v is not None)])
        return f"{path}?{query}" if query else path

    def go(self, path: str, *kept: str, **more: Any) -> Response:
        return RedirectResponse(self.link(path, *kept, **more), 303)

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        return page(template, status, visit=self, **values)
