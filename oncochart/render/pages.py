"""The templates. Whatever is put into one is escaped, unless it is `Markup`."""

import math
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def figure(value: Any) -> str:
    """A value as a table shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


templates = Environment(
    loader=ChoiceLoader([PackageLoader("oncochart.render"), PackageLoader("oncochart.web")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters["figure"] = figure


def render(template: str, **values: Any) -> str:
    return templates.get_template(template).render(values)
