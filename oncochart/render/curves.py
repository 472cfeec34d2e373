"""Kaplan-Meier curves, with the numbers at risk."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from analytics.survival import kaplan_meier
from oncochart.render.svg import Axis, Floats, Plot, line, short, tag, text, width_of

# The style sheet has so many colours.
MOST_CURVES = 6
# A larger group's curve would be hidden by the ticks of its censored times.
MOST_TICKED = 200
ROW = 14
DAYS_A_YEAR = 365.25


def survival_curves(
    groups: Mapping[str, tuple[Floats, NDArray[np.bool_]]],
    title: str,
    width: int = 340,
    height: int = 280,
    share: str = "Free of the event",
) -> Markup:
    """Each group has its times, and whether each ended in the event. None is empty."""
    every = np.concatenate([times for times, _ in groups.values()])
    across = Axis.between(title, min(float(every.min()), 0.0), float(every.max()))
    up = Axis(share, 0, 1.02, [(at / 4, f"{25 * at}%") for at in range(5)])
    plot = Plot(across, up, width, height)
    names = [short(name, width // 24) for name in groups]
    plot.left = max(plot.left, 24 + max(map(width_of, names)))
    plot.bottom -= ROW * (len(groups) + 1)
    marks = [text("At risk", 0, plot.bottom + 18 + ROW, "start")]
    for at, (name, (times, seen)) in enumerate(zip(names, groups.values(), strict=True)):
        moments, shares = kaplan_meier(times, seen)
        steps = dict(zip(plot.x(moments).round(), plot.y(shares), strict=True))
        path = f"M{plot.left:.1f} {plot.y(1):.1f}" + "".join(
            f"H{x:g}V{y:.1f}" for x, y in steps.items()
        )
        censored = np.unique(plot.x(times[~seen & (len(times) <= MOST_TICKED)]).round())
        row = plot.bottom + 18 + ROW * (at + 2)
        counts = (text(f"{(times >= tick).sum():,}", plot.x(tick), row) for tick, _ in across.ticks)
        marks.append(
            tag(
                "g",
                tag("path", d=path, class_="curve"),
                *(line(x, steps[x] - 3, x, steps[x] + 3, "curve") for x in censored),
                text(name, 0, row, "start"),
                *counts,
                class_=f"series s{at}",
            )
        )
    return plot.draw(f"Kaplan-Meier curves of {title}", marks)
